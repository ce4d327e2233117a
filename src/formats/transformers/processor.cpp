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
  if (name.starts_with("Bit")) return bit;
  if (name.starts_with("RTDetr")) return rt_detr;
  if (name.starts_with("RfDetr")) return rf_detr;
  processor.refuse(fmt::format("it is a {}, and Tercel follows those of ViT, ConvNeXt, BiT and the DETR family", name));
}

/// From one number, or a map with `height` and `width`.
std::optional<Size> exact_size(const Config& processor, std::string_view key, bool number_is_exact) {
  const Value* value = processor.find(key);
  if (value == nullptr) return std::nullopt;
  if (value->kind() == Value::Kind::scalar) {
    return number_is_exact ? std::optional(Size{processor.count(key), processor.count(key)}) : std::nullopt;
  }
  if (value->find("shortest_edge") != nullptr) return std::nullopt;
  if (value->find("max_height") != nullptr)
    processor.refuse(fmt::format("{} has max_height and max_width, and Tercel follows only a height and a width", key));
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
  constexpr std::array kUsualSides{224, kStretchedFrom, 800, 224, 640, 800};
  const int side = shortest_edge(processor, kUsualSides.at(static_cast<std::size_t>(kind)));
  metadata.imgsz = exact.value_or(Size{side, side});
  metadata.fit = Fit::stretch;
  if (exact || ((kind == vit || kind == rt_detr) && processor.find("size") == nullptr)) return;

  if (kind == rt_detr || kind == rf_detr) processor.refuse("Tercel follows only a size with a height and a width");
  if (kind == detr) {
    const bool has_own_sides = processor["size"].find("shortest_edge") != nullptr;
    const int longest =
        processor["size"].count("longest_edge", processor.count("max_size", has_own_sides ? 4 * side : 1333));
    metadata.fit = Fit::shorter_side;
    metadata.resampling.longest_ratio = std::clamp(static_cast<double>(longest) / side, 1.0, 16.0);
  } else if (kind == vit || kind == bit) {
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
  const double code = processor.number("resample", 0, 5, kind == convnext || kind == bit ? kBicubic : kBilinear);
  if (code != kBilinear && code != kBicubic)
    processor.refuse("Tercel follows only resample 2, bilinear, and 3, bicubic");
  return code == kBilinear ? Interpolation::bilinear_antialiased : Interpolation::bicubic;
}

Normalization usual_normalization(ProcessorKind kind) {
  if (kind == vit || kind == convnext) return {{0.5F}, {0.5F}};
  if (kind == bit) return {{0.48145466F, 0.4578275F, 0.40821073F}, {0.26862954F, 0.26130258F, 0.27577711F}};
  return {{kImageNetMean.begin(), kImageNetMean.end()}, {kImageNetDeviation.begin(), kImageNetDeviation.end()}};
}

}  // namespace

Normalization read_processor(const Config& processor, ProcessorKind usual, Metadata& metadata) {
  const ProcessorKind kind = kind_of(processor, usual);
  metadata.resampling = {.interpolation = read_filter(processor, kind), .arithmetic = kTransformersArithmetic};
  read_geometry(processor, kind, metadata);
  if (kind == rf_detr) {
    if (metadata.resampling.interpolation == Interpolation::bicubic) processor.refuse("Tercel follows only resample 2");
    metadata.resampling = {.arithmetic = kRfDetrArithmetic};
  }
  if ((kind == vit || kind == bit) && processor.flag("do_center_crop", kind == bit)) read_crop(processor, metadata);
  if ((kind == rt_detr || kind == rf_detr) && processor.flag("do_pad", kind == rf_detr) &&
      exact_size(processor, "pad_size", true).value_or(*metadata.imgsz) != metadata.imgsz)
    processor.refuse("it pads to pad_size, which Tercel does not follow");

  Normalization normalization{{0}, {1}};
  if (processor.flag("do_normalize", kind != rt_detr)) {
    normalization = usual_normalization(kind);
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
