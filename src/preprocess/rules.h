#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "geometry/shapes.h"
#include "spec/recipe.h"

// The arithmetic that decides an input's elements, which the CPU's loops and the GPU's kernel share.

namespace tercel {

/// Where a resized picture lies on the canvas. A letterbox leaves room around it, and a crop lets it stick out.
struct Footprint {
  Footprint(Size picture, const ImageInfo& geometry)
      : placed(round_to_rect(geometry.to_current(to_box(picture)))),
        shown(intersection(placed, to_rect(geometry.size()))) {}

  Rect placed;
  Rect shown;

  /// What is shown, in pixels of the resized picture.
  Rect window() const { return {shown.x - placed.x, shown.y - placed.y, shown.width, shown.height}; }
};

/// What Fit::square_crop keeps of a picture.
inline Rect middle_square(Size picture) {
  const int side = std::min(picture.width, picture.height);
  return {(picture.width - side) / 2, (picture.height - side) / 2, side, side};
}

/// A position between two source pixels, as OpenCV's bilinear resize of bytes has it.
struct LinearTap {
  static constexpr int kOne = 2048;  ///< Weights have 11 bits.

  int first;
  int weight;  ///< Of the pixel after `first`.
};

/// `first` runs from -1 to the last index. The scale is a reciprocal and the position a float because OpenCV's are,
/// and either can move a weight by one.
inline LinearTap row_tap(int index, int source, int target) {
  const auto position = static_cast<float>((index + 0.5) * (1 / (static_cast<double>(target) / source)) - 0.5);
  const float first = std::floor(position);
  return {static_cast<int>(first), static_cast<int>(std::lrint((position - first) * LinearTap::kOne))};
}

/// Past either end, all the weight goes to the pixel at that end.
inline LinearTap column_tap(int index, int source, int target) {
  const LinearTap tap = row_tap(index, source, target);
  const int last_pair = std::max(source - 2, 0);
  if (tap.first < 0) return {0, 0};
  return tap.first > last_pair ? LinearTap{last_pair, LinearTap::kOne} : tap;
}

/// The element for a byte. `T` is float, uint8_t, or uint16_t for the bits of a float16.
template <class T>
T element_for(std::uint8_t byte, const Levels& levels, int channel) {
  const float value = (static_cast<float>(byte) - levels.mean.at(channel)) / levels.deviation.at(channel);
  if constexpr (std::is_same_v<T, float>) return value;
  if constexpr (std::is_same_v<T, std::uint16_t>) return to_float16(value);
  return static_cast<T>(byte);
}

}  // namespace tercel
