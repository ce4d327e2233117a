#include "formats/transformers/processor.h"
#include "formats/metadata.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace tercel {
namespace {

using enum ProcessorKind;

constexpr double kSmallestCrop = 0.1;

ProcessorKind kind_of(const Config& processor, ProcessorKind usual) {
  const std::string name = processor.text("image_processor_type", processor.text("feature_extractor_type"));
  if (name.empty()) return usual;
  if (name.starts_with("ViT")) return vit;
  if (name.starts_with("ConvNext")) return convnext;
  if (name.starts_with("Detr")) return detr;
  processor.refuse(fmt::format("it is a {}, and Tercel follows those of ViT, ConvNeXt and DETR", name));
}

/// From one number, or a map with `height` and `width`.
std::optional<Size> exact_size(const Config& processor, std::string_view key, bool number_is_exact) {
  const Value* value = processor.find(key);
  if (value == nullptr) return std::nullopt;
  if (value->kind() == Value::Kind::scalar) {
    return number_is_exact ? std::optional(Size{processor.count(key), processor.count(key)}) : std::nullopt;
  }
  if (value->find("shortest_edge") != nullptr) return std::nullopt;
  return Size{processor[key].count("width"), processor[key].count("height")};
}

int shortest_edge(const Config& processor, int fallback) {
  const Value* size = processor.find("size");
  return size != nullptr && size->kind() == Value::Kind::scalar ? processor.count("size")
                                                                : processor["size"].count("shortest_edge", fallback);
}

void read_geometry(const Config& processor, ProcessorKind kind, Metadata& metadata) {
  constexpr int kStretchedFrom = 384;  // ConvNeXt's processor crops only below this size.
  if (!processor.flag("do_resize", true)) processor.refuse("do_resize is off, which Tercel does not follow");
  const std::optional<Size> exact = exact_size(processor, "size", kind == vit);
  constexpr std::array kUsualSides{224, kStretchedFrom, 800};
  const int side = shortest_edge(processor, kUsualSides.at(static_cast<std::size_t>(kind)));
  metadata.imgsz = exact.value_or(Size{side, side});
  metadata.fit = Fit::stretch;
  if (exact || (kind == vit && processor.find("size") == nullptr)) return;

  if (kind == detr) {
    const bool has_own_sides = processor["size"].find("shortest_edge") != nullptr;
    const int longest =
        processor["size"].count("longest_edge", processor.count("max_size", has_own_sides ? 4 * side : 1333));
    metadata.fit = Fit::shorter_side;
    metadata.resampling.longest_ratio = std::clamp(static_cast<double>(longest) / side, 1.0, 16.0);
  } else if (kind == vit) {
    metadata.fit = Fit::center_crop;
  } else if (side < kStretchedFrom) {
    metadata.fit = Fit::center_crop;
    metadata.resampling.crop_fraction = side / std::floor(side / processor.number("crop_pct", kSmallestCrop, 1, 0.875));
  }
}

void read_crop(const Config& processor, Metadata& metadata) {
  const Size resized = *metadata.imgsz;
  const Size crop = exact_size(processor, "crop_size", true).value_or(resized);
  if (crop == resized) return;
  const double fraction = static_cast<double>(crop.width) / resized.width;
  if (crop.width != crop.height || resized.width != resized.height || fraction > 1 || fraction < kSmallestCrop) {
    processor.refuse("Tercel follows only a square crop_size within a square size");
  }
  metadata.imgsz = crop;
  metadata.resampling.crop_fraction = fraction;
}

Interpolation read_filter(const Config& processor, ProcessorKind kind) {
  constexpr int kBilinear = 2;  // Pillow's codes.
  constexpr int kBicubic = 3;
  const double code = processor.number("resample", 0, 5, kind == convnext ? kBicubic : kBilinear);
  if (code != kBilinear && code != kBicubic)
    processor.refuse("Tercel follows only resample 2, bilinear, and 3, bicubic");
  return code == kBilinear ? Interpolation::bilinear_antialiased : Interpolation::bicubic;
}

}  // namespace

Normalization read_processor(const Config& processor, ProcessorKind usual, Metadata& metadata) {
  const ProcessorKind kind = kind_of(processor, usual);
  metadata.resampling = {.interpolation = read_filter(processor, kind), .arithmetic = kTransformersArithmetic};
  read_geometry(processor, kind, metadata);
  if (kind == vit && processor.flag("do_center_crop", false)) read_crop(processor, metadata);

  Normalization normalization{{0}, {1}};
  if (processor.flag("do_normalize", true)) {
    normalization = kind == detr ? Normalization{{0.485F, 0.456F, 0.406F}, {0.229F, 0.224F, 0.225F}}
                                 : Normalization{{0.5F}, {0.5F}};
    normalization = {processor.numbers("image_mean", normalization.mean),
                     processor.numbers("image_std", normalization.deviation)};
  }
  if (std::ranges::count(normalization.deviation, 0) > 0) processor.refuse("image_std holds a 0");

  // The input has been divided by 255 already, whatever the factor that the processor would have used.
  const double factor =
      processor.flag("do_rescale", true) ? processor.number("rescale_factor", 1e-9, 1e9, 1.0 / 255) : 1;
  for (std::vector<float>* values : {&normalization.mean, &normalization.deviation}) {
    for (float& value : *values) value = static_cast<float>(value / (255 * factor));
  }
  return normalization;
}

}  // namespace tercel
