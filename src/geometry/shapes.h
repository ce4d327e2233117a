#pragma once

#include <algorithm>

#include "tercel/geometry.h"

namespace tercel {

inline Box to_box(Size size) { return {0, 0, static_cast<double>(size.width), static_cast<double>(size.height)}; }

inline Box to_box(Rect block) { return {1.0 * block.x, 1.0 * block.y, 1.0 * block.right(), 1.0 * block.bottom()}; }

inline Rect to_rect(Size size) { return {0, 0, size.width, size.height}; }

/// The box as it would be with an angle of 0.
inline Box unturned(const RotatedBox& box) {
  const auto [x, y] = box.center;
  return {x - box.width / 2, y - box.height / 2, x + box.width / 2, y + box.height / 2};
}

/// It has a width or a height of 0 or less if they share no area.
inline Box intersection(const Box& a, const Box& b) {
  return {std::max(a.x1, b.x1), std::max(a.y1, b.y1), std::min(a.x2, b.x2), std::min(a.y2, b.y2)};
}

/// Each edge to the nearest pixel boundary.
Rect round_to_rect(const Box& box);

/// All zeros if they share no pixel.
Rect intersection(const Rect& a, const Rect& b);

/// The pixels of the canvas whose indices satisfy x1 <= x < x2 and y1 <= y < y2.
Rect pixels_within(const Box& box, Size canvas);

/// Python's `round`: halves go to the even neighbour.
int round_half_even(double value);

}  // namespace tercel
