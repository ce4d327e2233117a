#pragma once

#include <cmath>
#include <cstdint>

#include "cuda/kernels/team.h"
#include "tasks/bilinear.h"

// Both have a mask for each item.

namespace tercel::cuda {

struct MaskOrder {
  Rect support;  ///< Of the prototypes.
  Rect region;   ///< Of the canvas.
  std::size_t first_logit;
  std::size_t first_pixel;
};

/// Sums the prototypes under each mask.
struct MaskLogits {
  static constexpr const char* kName = "tercel_mask_logits";

  const MaskOrder* orders;
  const float* coefficients;
  std::size_t terms;
  const float* prototypes;
  Size size;
  float* logits;

  template <class Team>
  TERCEL_KERNEL void operator()(const Team& team) const {
    const MaskOrder order = orders[team.item];
    const Rect& block = order.support;
    const std::size_t plane = static_cast<std::size_t>(size.width) * size.height;
    const auto width = static_cast<std::uint32_t>(block.width);
    for (std::uint32_t i = team.first; i < width * block.height; i += team.step) {
      const float* at = prototypes + (block.y + i / width) * size.width + block.x + i % width;
      float sum = 0;
      for (std::size_t k = 0; k < terms; ++k) sum = std::fma(coefficients[team.item * terms + k], at[k * plane], sum);
      logits[order.first_logit + i] = sum;
    }
  }
};

/// Resizes each mask's logits to the canvas, and keeps their signs.
struct MaskPixels {
  static constexpr const char* kName = "tercel_mask_pixels";

  const MaskOrder* orders;
  const float* logits;
  bool enlarges;  ///< With `first`, before the last resize.
  MapResize first;
  MapResize last;
  std::uint8_t* pixels;

  /// Along the rows and then across them, as the CPU rounds.
  template <class Source>
  TERCEL_KERNEL static float resized(const MapResize& resize, int x, int y, const Source& source) {
    const Tap column = resize.x[x];
    const Tap row = resize.y[y];
    return row.blend(column.blend(source(column.first, row.first), source(column.second, row.first)),
                     column.blend(source(column.first, row.second), source(column.second, row.second)));
  }

  template <class Team>
  TERCEL_KERNEL void operator()(const Team& team) const {
    const MaskOrder order = orders[team.item];
    const auto logit = [&](int x, int y) {
      return logits[order.first_logit + (y - order.support.y) * order.support.width + x - order.support.x];
    };
    const auto source = [&](int x, int y) { return enlarges ? resized(first, x, y, logit) : logit(x, y); };
    const auto width = static_cast<std::uint32_t>(order.region.width);
    for (std::uint32_t i = team.first; i < width * order.region.height; i += team.step) {
      const int x = order.region.x + static_cast<int>(i % width);
      const int y = order.region.y + static_cast<int>(i / width);
      pixels[order.first_pixel + i] = resized(last, x, y, source) > 0 ? 1 : 0;
    }
  }
};

}  // namespace tercel::cuda
