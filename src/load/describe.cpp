#include "load/describe.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "base/error.h"
#include "base/limits.h"
#include "base/log.h"
#include "formats/recipe_option.h"
#include "preprocess/preprocess.h"
#include "spec/batch.h"
#include "spec/task.h"
#include "tasks/recognise.h"

namespace tercel {
namespace {

std::optional<int> fixed_size(std::int64_t size, int limit, std::string_view what) {
  if (size == kDynamic) return std::nullopt;
  if (size < 1 || size > limit) fail(ErrorKind::limit, "its input's {} is {}, outside 1 to {}", what, size, limit);
  return static_cast<int>(size);
}

bool is_color_count(std::int64_t size) { return size == 1 || size == 3; }

/// The input's side: enough to make a tensor that the program accepts.
ModelInfo describe_input(const Signature& signature, const Metadata& metadata) {
  if (signature.inputs.size() != 1) {
    fail(ErrorKind::model, "it has {} inputs, and Tercel runs models that take only a picture",
         signature.inputs.size());
  }
  auto [name, type, shape] = signature.inputs.front();
  if (shape.size() == 4 && shape[1] == kDynamic && !is_color_count(shape[3])) shape[1] = metadata.channels.value_or(3);
  const bool has_bands =
      shape.size() == 4 && !is_color_count(shape[1]) && shape[1] == metadata.channels && shape[1] <= limits::kBands;
  const bool is_picture = has_bands || (shape.size() == 4 && (is_color_count(shape[1]) || is_color_count(shape[3])));
  if (!is_picture) {
    fail(ErrorKind::model, "its input '{}' has the shape {}, which is not a batch of grey or colour pictures", name,
         to_string(shape));
  }
  if (type != ElementType::float32 && type != ElementType::float16 && type != ElementType::uint8) {
    fail(ErrorKind::model, "its input '{}' takes {}, and Tercel gives float32, float16 or uint8", name,
         to_string(type));
  }

  const bool channels_last = !has_bands && !is_color_count(shape[1]) && is_color_count(shape[3]);
  const PixelFormat order = metadata.takes_bgr ? PixelFormat::bgr : PixelFormat::rgb;
  ModelInfo info{
      .recipe = {.stride = metadata.stride.value_or(Recipe().stride),
                 .colors = shape[channels_last ? 3 : 1] == 1 ? PixelFormat::gray : order,
                 .levels = metadata.levels,
                 .layout = channels_last ? TensorLayout::nhwc : TensorLayout::nchw,
                 .type = type},
      .fixed_batch = fixed_size(shape[0], limits::kBatch, "batch"),
      .fixed_width = fixed_size(shape[channels_last ? 2 : 3], limits::kInputSide, "width"),
      .fixed_height = fixed_size(shape[channels_last ? 1 : 2], limits::kInputSide, "height"),
  };
  if (has_bands) {
    info.recipe.colors = PixelFormat::bands;
    info.recipe.bands = static_cast<int>(shape[1]);
  }
  info.recipe.size = accepted_size(info, metadata.imgsz.value_or(info.recipe.size));
  return info;
}

void describe_head(ModelInfo& info, const HeadLayout& head, const Metadata& metadata) {
  info.head = head;
  info.conf = metadata.conf;
  info.transforms = metadata.transforms;
  info.text_rules = metadata.text_rules;
  info.names = head.task == Task::ocr ? std::vector<std::string>{"text"} : metadata.names;
  if (head.task == Task::embed) info.names.clear();
  while (std::ssize(info.names) < head.classes) info.names.push_back(fmt::format("class{}", info.names.size()));

  const bool is_fixed = info.fixed_width || info.fixed_height;
  info.recipe.resampling = metadata.resampling;
  if (metadata.fit == Fit::line || metadata.fit == Fit::short_line) {
    info.recipe.fit = info.fixed_width ? Fit::short_line : *metadata.fit;
    info.recipe.pad_value.reset();
  } else if (metadata.fit && metadata.fit != Fit::rect) {
    info.recipe.fit = is_fixed && follows_picture(*metadata.fit) ? Fit::stretch : *metadata.fit;
    info.recipe.size = accepted_size(info, metadata.imgsz.value_or(info.recipe.size));
    if (head.task == Task::ocr) info.recipe.pad_value = 0;
  } else if (gives_vector(head.task)) {
    info.recipe.fit = Fit::center_crop;
  } else if (is_detr(head.layout) || head.task == Task::depth) {
    info.recipe.fit = Fit::stretch;
  } else {
    info.recipe.fit = is_fixed ? Fit::letterbox : Fit::rect;
  }
}

/// The step between the values, if they all lie on one grid of at most 256 levels.
std::optional<float> step_of(const Tensor& output) {
  constexpr std::size_t kFewestLevels = 32;  // Fewer are no proof of a grid.
  std::set<float> levels;
  for (const float value : output.elements<const float>()) {
    levels.insert(value);
    if (levels.size() > 256 || !std::isfinite(value)) return std::nullopt;
  }
  if (levels.size() < kFewestLevels) return std::nullopt;
  std::vector<float> gaps(levels.size());
  std::adjacent_difference(levels.begin(), levels.end(), gaps.begin());
  gaps.erase(gaps.begin());
  const float step = std::ranges::min(gaps);
  const auto is_on_grid = [&](float gap) { return std::abs(std::remainder(gap, step)) < step / 20; };
  return std::ranges::all_of(gaps, is_on_grid) ? std::optional(step) : std::nullopt;
}

void warn_of_coarse_scores(const Tensor& output) {
  constexpr float kCoarseStep = 0.05F;
  if (const float step = step_of(output.to_float32()).value_or(0); step >= kCoarseStep) {
    warn(
        "the model's 8-bit output moves in steps of {:.2g}, too coarse for scores from 0 to 1. Export it so that its "
        "boxes are in 0..1, or its output in floats",
        step);
  }
}

HeadLayout trial_run(const SharedProgram& program, const ModelInfo& info, const Metadata& metadata) {
  Image blank = info.recipe.colors == PixelFormat::bands ? Image::with_bands({1, 1}, info.recipe.bands)
                                                         : Image({1, 1}, PixelFormat::gray);
  std::fill_n(blank.mutable_row(0), blank.channels(), info.recipe.pad_value.value_or(0));
  Recipe recipe = info.recipe;
  // A text detector's size is only a limit, and a small picture shows as much.
  if (metadata.fit == Fit::at_most || metadata.fit == Fit::at_least) recipe.size = accepted_size(info, {1, 1});
  const ImageInfo geometry = plan_input(recipe, blank.size());
  const int batch = info.fixed_batch.value_or(1);
  for (Port output : program.signature().outputs) {  // Refused here, or the runtime would try to allocate it.
    std::ranges::replace(output.shape, kDynamic, 1);
    Tensor::byte_size(output.type, output.shape);
  }

  const Shape shape = info.recipe.input_shape(batch, geometry.size());
  Tensor::byte_size(info.recipe.type, shape);
  const std::shared_ptr<Request> request = program.acquire(shape);
  const Tensor input = request->input(0, shape);
  preprocess(blank, info.recipe, geometry, input[0]);
  fill_with_zeros(input, 1);
  const std::vector<Tensor> outputs = item_of(request->run(), 0, batch);
  HeadLayout head = recognise_head(outputs, metadata, geometry.size());
  const std::shared_ptr<const GraphModel>& graph = program.file().graph;
  if (head.task == Task::classify && graph && ends_in_logits(*graph)) head.gives_logits = true;
  if (needs_nms(head.layout)) warn_of_coarse_scores(outputs[head.main_output]);
  return head;
}

}  // namespace

ModelInfo describe(const SharedProgram& program, const Metadata& metadata) {
  ModelInfo info = describe_input(program.signature(), metadata);
  describe_head(info, metadata.layout ? *metadata.layout : trial_run(program, info, metadata), metadata);
  return info;
}

Size accepted_size(const ModelInfo& info, Size wanted) {
  const int stride = follows_picture(info.recipe.fit) ? 1 : info.recipe.stride;  // Such a size is only a limit.
  const auto rounded_up = [stride](int side) { return (side + stride - 1) / stride * stride; };
  return {info.fixed_width.value_or(rounded_up(wanted.width)), info.fixed_height.value_or(rounded_up(wanted.height))};
}

}  // namespace tercel
