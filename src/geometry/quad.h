#pragma once

#include <span>

#include "tercel/geometry.h"
#include "tercel/image.h"

namespace tercel {

inline Quad corners_of(const Box& box) {
  return {{{box.x1, box.y1}, {box.x2, box.y1}, {box.x2, box.y2}, {box.x1, box.y2}}};
}

struct FittedRectangle {
  Quad corners;  ///< From the upper of the two leftmost.
  double shorter_side = 0;
};

/// The rectangle of least area, at any angle, around the points once they are truncated to integers.
FittedRectangle fit_rectangle(std::span<const Point> points);

/// What lies within the corners, as an upright picture at full resolution, as PaddleOCR cuts it. It is empty if a side
/// is shorter than a pixel, or far longer than the picture's.
Image straighten(const Image& image, const Quad& corners);

/// A block that lies within the picture, from which it may borrow.
Image part_of(const Image& image, Rect block);

/// Anticlockwise, from 0 to 3 times.
Image quarter_turned(const Image& image, int turns);

}  // namespace tercel
