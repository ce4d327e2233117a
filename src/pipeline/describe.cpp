#include "pipeline/describe.h"

#include <algorithm>

#include "base/error.h"
#include "base/limits.h"
#include "base/log.h"
#include "formats/metadata.h"
#include "pipeline/batch.h"
#include "preprocess/preprocess.h"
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
  ModelInfo info{
      .recipe = {.stride = metadata.stride.value_or(Recipe().stride),
                 .colors = shape[channels_last ? 3 : 1] == 1 ? PixelFormat::gray : PixelFormat::rgb,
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
  info.names = metadata.names;
  while (std::ssize(info.names) < head.classes) info.names.push_back(fmt::format("class{}", info.names.size()));

  const bool is_fixed = info.fixed_width || info.fixed_height;
  info.recipe.resampling = metadata.resampling;
  if (metadata.fit && metadata.fit != Fit::rect) {
    info.recipe.fit = is_fixed && metadata.fit == Fit::shorter_side ? Fit::stretch : *metadata.fit;
  } else if (head.task == Task::classify) {
    info.recipe.fit = Fit::center_crop;
  } else if (is_detr(head.layout) || head.task == Task::depth) {
    info.recipe.fit = Fit::stretch;
  } else {
    info.recipe.fit = is_fixed ? Fit::letterbox : Fit::rect;
  }
}

HeadLayout trial_run(const Executable& executable, const ModelInfo& info, const Metadata& metadata) {
  Image blank = info.recipe.colors == PixelFormat::bands ? Image::with_bands({1, 1}, info.recipe.bands)
                                                         : Image({1, 1}, PixelFormat::gray);
  std::fill_n(blank.mutable_row(0), blank.channels(), info.recipe.pad_value);
  const ImageInfo geometry = plan_input(info.recipe, blank.size());
  const int batch = info.fixed_batch.value_or(1);

  const std::shared_ptr<Request> request = executable.acquire(info.recipe.input_shape(batch, geometry.size()));
  const Tensor input = input_of(*request, info.recipe, batch, geometry.size());
  preprocess(blank, info.recipe, geometry, input[0]);
  fill_with_zeros(input, 1);
  return recognise_head(item_of(request->run(), 0, batch), metadata, geometry.size());
}

}  // namespace

Metadata completed(Metadata metadata, const LoadOptions& options) {
  if (options.task && metadata.layout && options.task != metadata.task) {
    warn("task={} has no effect: the model's own is {}", to_string(*options.task), to_string(metadata.layout->task));
  } else if (options.task) {
    metadata.task = options.task;
  }
  if (options.data.empty()) return metadata;
  if (metadata.names.empty()) {
    metadata.names = read_dataset_names(options.data);
  } else {
    warn("data={} is not read, since the model has its own class names", options.data.string());
  }
  return metadata;
}

ModelInfo describe(const Executable& executable, const Metadata& metadata) {
  ModelInfo info = describe_input(executable.signature(), metadata);
  describe_head(info, metadata.layout ? *metadata.layout : trial_run(executable, info, metadata), metadata);
  return info;
}

Size accepted_size(const ModelInfo& info, Size wanted) {
  const auto rounded_up = [stride = info.recipe.stride](int side) { return (side + stride - 1) / stride * stride; };
  return {info.fixed_width.value_or(rounded_up(wanted.width)), info.fixed_height.value_or(rounded_up(wanted.height))};
}

}  // namespace tercel
