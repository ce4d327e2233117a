#pragma once

#include "tercel/geometry.h"

namespace tercel {

inline Box to_box(Size size) { return {0, 0, static_cast<double>(size.width), static_cast<double>(size.height)}; }

inline Rect to_rect(Size size) { return {0, 0, size.width, size.height}; }

/// Each edge to the nearest pixel boundary.
Rect round_to_rect(const Box& box);

/// All zeros if they share no pixel.
Rect intersection(const Rect& a, const Rect& b);

/// The pixels of the canvas whose indices satisfy x1 <= x < x2 and y1 <= y < y2.
Rect pixels_within(const Box& box, Size canvas);

/// Python's `round`: halves go to the even neighbour.
int round_half_even(double value);

}  // namespace tercel
