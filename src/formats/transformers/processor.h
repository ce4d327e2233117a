#pragma once

#include <vector>

#include "formats/config.h"
#include "spec/model_info.h"

namespace tercel {

/// The image processors that Tercel follows. Each has its own defaults, and its own meaning for `size`.
enum class ProcessorKind : std::uint8_t { vit, convnext, detr, bit, rt_detr, rf_detr };

/// For values in 0..1.
struct Normalization {
  std::vector<float> mean;
  std::vector<float> deviation;
};

/// Reads a preprocessor_config.json into `imgsz`, `fit` and `resampling`. `usual` counts if it names no class.
Normalization read_processor(const Config& processor, ProcessorKind usual, Metadata& metadata);

}  // namespace tercel
