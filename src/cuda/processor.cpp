#include "cuda/processor.h"

#include <algorithm>

#include "base/pixels.h"
#include "preprocess/preprocess.h"
#include "preprocess/rules.h"
#include "tasks/postprocess.h"
#include "tasks/recognise.h"

namespace tercel::cuda {
namespace {

bool has_kernel(const Image& image, const Recipe& recipe, const ImageInfo& geometry) {
  const bool is_bilinear = geometry.interpolation().value_or(Interpolation::bilinear) == Interpolation::bilinear;
  return recipe.colors != PixelFormat::bands && recipe.fit != Fit::square_crop &&
         !recipe.resampling.arithmetic.resizes_floats &&
         (is_bilinear || Footprint(image.size(), geometry).placed.size() == image.size());
}

bool has_kernels_for(std::span<const Tensor> outputs, const HeadLayout& head) {
  const auto is_real = [](const Tensor& output) {
    return output.type() == ElementType::float32 || output.type() == ElementType::float16;
  };
  return (head.layout == Layout::raw || head.layout == Layout::one_to_one) && head.coordinates == Coordinates::pixels &&
         std::ranges::all_of(outputs, is_real);
}

}  // namespace

Processor::Processor(const gpu::Device& device)
    : stream_(device),
      up_(device),
      down_(device),
      columns_(device, gpu::Place::pinned),
      widened_(device, gpu::Place::device),
      scratch_(device, gpu::Place::device) {}

void Processor::preprocess(const Image& image, const Recipe& recipe, const ImageInfo& geometry, const Tensor& target) {
  check_channels(image, recipe);
  if (stream_.can_launch() && has_kernel(image, recipe, geometry)) {
    letterbox(recipe.colors == PixelFormat::gray ? to_gray(image, Luma::as_libpng) : image, recipe, geometry, target);
  } else {
    const Tensor input = up_.host.tensor(target.type(), target.shape());
    tercel::preprocess(image, recipe, geometry, input);
    stream_.upload(target.data(), input.data(), input.byte_size());
  }
  stream_.wait();
}

void Processor::fill_with_zeros(const Tensor& target) {
  stream_.clear(target.data(), target.byte_size());
  stream_.wait();
}

void Processor::postprocess(std::span<const Tensor> outputs, const HeadLayout& head, const Selection& selection,
                            Result& result) {
  if (!stream_.can_launch() || !has_kernels_for(outputs, head) || selection.keep_suppressed ||
      selection.purpose != Purpose::prediction) {
    while (outputs_.size() < outputs.size()) outputs_.emplace_back(stream_.device(), gpu::Place::pinned);
    std::vector<Tensor> copies(outputs.size());
    for (std::size_t i = 0; i < copies.size(); ++i) copies[i] = stream_.download(outputs[i], outputs_[i]);
    stream_.wait();
    return tercel::postprocess(copies, head, selection, result);
  }

  check_outputs(outputs, head);
  const Tensor& main = outputs[head.main_output];
  HeadValues values{choose_columns(as_floats(main, widened_), head, selection),
                    static_cast<std::size_t>(main.shape()[1])};
  if (head.prototype_output) {
    values.prototypes = outputs[*head.prototype_output];
    values.make_masks = [&](std::span<const Box> boxes, std::span<const float> coefficients) {
      return make_masks(as_floats(values.prototypes, widened_), result.geometry, selection.retina_masks, boxes,
                        coefficients);
    };
  }
  tercel::postprocess(values, head, selection, result);
}

}  // namespace tercel::cuda
