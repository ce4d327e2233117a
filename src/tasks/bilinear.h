#pragma once

#include <algorithm>

#include "tercel/size.h"

namespace tercel {

/// The two source pixels of a resized one.
struct Tap {
  int first;
  int second;
  float weight;  ///< Of `second`.

  constexpr float blend(float at_first, float at_second) const { return at_first * (1 - weight) + at_second * weight; }
};

/// One axis of a bilinear resize, in float32, as PyTorch computes it.
struct ResizeAxis {
  int start;   ///< Of the block that is resized.
  int source;  ///< Its length.
  int target;
  bool align_corners = false;  ///< The centres of the outer pixels meet, and not their edges.

  constexpr Tap operator[](int index) const {
    const auto at = static_cast<float>(index);
    const float position =
        align_corners ? static_cast<float>(source - 1) / static_cast<float>(std::max(target - 1, 1)) * at
                      : std::max(static_cast<float>(source) / static_cast<float>(target) * (at + 0.5F) - 0.5F, 0.0F);
    const int first = std::min(static_cast<int>(position), source - 1);
    return {start + first, start + std::min(first + 1, source - 1), position - static_cast<float>(first)};
  }
};

/// A resize of one block of a map.
struct MapResize {
  ResizeAxis x;
  ResizeAxis y;

  MapResize() = default;
  MapResize(Rect from, Size to) : x{from.x, from.width, to.width}, y{from.y, from.height, to.height} {}

  /// The block that these resized pixels are computed from.
  Rect support(Rect resized) const {
    const int left = x[resized.x].first;
    const int top = y[resized.y].first;
    return {left, top, x[resized.right() - 1].second + 1 - left, y[resized.bottom() - 1].second + 1 - top};
  }
};

}  // namespace tercel
