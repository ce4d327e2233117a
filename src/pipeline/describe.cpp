#include "pipeline/describe.h"

#include "base/error.h"
#include "base/limits.h"

namespace tercel {
namespace {

std::optional<int> fixed_size(std::int64_t size, int limit, std::string_view what) {
  if (size == kDynamic) return std::nullopt;
  if (size < 1 || size > limit) fail(ErrorKind::limit, "its input's {} is {}, outside 1 to {}", what, size, limit);
  return static_cast<int>(size);
}

bool is_color_count(std::int64_t size) { return size == 1 || size == 3; }

}  // namespace

ModelInfo describe_input(const Signature& signature, const Metadata& metadata) {
  if (signature.inputs.size() != 1) {
    fail(ErrorKind::model, "it has {} inputs, and Tercel runs models that take only a picture",
         signature.inputs.size());
  }
  auto [name, type, shape] = signature.inputs.front();
  if (shape.size() == 4 && shape[1] == kDynamic && !is_color_count(shape[3])) shape[1] = metadata.channels.value_or(3);
  const bool is_picture = shape.size() == 4 && (is_color_count(shape[1]) || is_color_count(shape[3]));
  if (!is_picture) {
    fail(ErrorKind::model, "its input '{}' has the shape {}, which is not a batch of grey or colour pictures", name,
         to_string(shape));
  }
  if (type != ElementType::float32 && type != ElementType::float16 && type != ElementType::uint8) {
    fail(ErrorKind::model, "its input '{}' takes {}, and Tercel gives float32, float16 or uint8", name,
         to_string(type));
  }

  const bool channels_last = !is_color_count(shape[1]) && is_color_count(shape[3]);
  ModelInfo info{
      .recipe = {.stride = metadata.stride.value_or(Recipe().stride),
                 .colors = shape[channels_last ? 3 : 1] == 1 ? PixelFormat::gray : PixelFormat::rgb,
                 .layout = channels_last ? TensorLayout::nhwc : TensorLayout::nchw,
                 .type = type},
      .fixed_batch = fixed_size(shape[0], limits::kBatch, "batch"),
      .fixed_width = fixed_size(shape[channels_last ? 2 : 3], limits::kInputSide, "width"),
      .fixed_height = fixed_size(shape[channels_last ? 1 : 2], limits::kInputSide, "height"),
  };
  info.recipe.size = accepted_size(info, metadata.imgsz.value_or(info.recipe.size));
  return info;
}

void describe_head(ModelInfo& info, const HeadLayout& head, const Metadata& metadata) {
  info.head = head;
  info.names = metadata.names;
  while (std::ssize(info.names) < head.classes) info.names.push_back(fmt::format("class{}", info.names.size()));

  if (head.task == Task::classify) {
    info.recipe.fit = Fit::center_crop;
  } else if (is_detr(head.layout)) {
    info.recipe.fit = Fit::stretch;
  } else {
    info.recipe.fit = info.fixed_width || info.fixed_height ? Fit::letterbox : Fit::rect;
  }
}

Size accepted_size(const ModelInfo& info, Size wanted) {
  const auto rounded_up = [stride = info.recipe.stride](int side) { return (side + stride - 1) / stride * stride; };
  return {info.fixed_width.value_or(rounded_up(wanted.width)), info.fixed_height.value_or(rounded_up(wanted.height))};
}

}  // namespace tercel
