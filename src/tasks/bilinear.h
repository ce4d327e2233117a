#pragma once

#include <algorithm>

namespace tercel {

/// The two source pixels of a resized one.
struct Tap {
  int first;
  int second;
  float weight;  ///< Of `second`.
};

/// One axis of a bilinear resize, in float32, as PyTorch computes it.
struct ResizeAxis {
  int start;   ///< Of the block that is resized.
  int source;  ///< Its length.
  int target;
  bool align_corners = false;  ///< The centres of the outer pixels meet, and not their edges.

  Tap operator[](int index) const {
    const auto at = static_cast<float>(index);
    const float position =
        align_corners ? static_cast<float>(source - 1) / static_cast<float>(std::max(target - 1, 1)) * at
                      : std::max(static_cast<float>(source) / static_cast<float>(target) * (at + 0.5F) - 0.5F, 0.0F);
    const int first = std::min(static_cast<int>(position), source - 1);
    return {start + first, start + std::min(first + 1, source - 1), position - static_cast<float>(first)};
  }
};

}  // namespace tercel
