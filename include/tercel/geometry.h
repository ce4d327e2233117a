#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "tercel/api.h"
#include "tercel/size.h"

// Coordinates are pixel edges: (0, 0) is the top-left corner of the first pixel, whose centre is (0.5, 0.5), and a
// picture reaches to (width, height). x runs to the right and y runs down.

namespace tercel {

struct Point {
  double x = 0;
  double y = 0;

  friend bool operator==(const Point&, const Point&) = default;
};

/// A ring of points; the last is joined to the first.
using Polygon = std::vector<Point>;

/// The corners of a line of text or the like, clockwise from its own top left.
using Quad = std::array<Point, 4>;

/// An upright box, from its top-left to its bottom-right corner.
struct TERCEL_API Box {
  double x1 = 0;
  double y1 = 0;
  double x2 = 0;
  double y2 = 0;

  double width() const { return x2 - x1; }
  double height() const { return y2 - y1; }
  Point center() const { return {(x1 + x2) / 2, (y1 + y2) / 2}; }
  friend bool operator==(const Box&, const Box&) = default;
};

struct TERCEL_API RotatedBox {
  Point center;
  double width = 0;
  double height = 0;
  double angle = 0;  ///< Of the width's side, in radians from the x axis towards the y axis.

  /// With u half the width's side and v half the height's: centre + u + v, + u - v, - u - v, - u + v.
  std::array<Point, 4> corners() const;
};

/// The pixels of a canvas that belong to an object. Only those inside `region()` are stored; the rest are 0.
class TERCEL_API Mask {
 public:
  Mask() = default;

  /// `pixels` holds `region` row by row, as 0 or 1. The region must lie on the canvas.
  Mask(Size canvas, Rect region, std::vector<std::uint8_t> pixels);

  Size canvas() const { return canvas_; }
  Rect region() const { return region_; }
  std::span<const std::uint8_t> pixels() const { return pixels_; }

  /// False outside the region, on the canvas or off it.
  bool at(int x, int y) const;

  /// The number of pixels that are set.
  std::int64_t area() const;

  /// The outer contour, through the top-left corners of its pixels as OpenCV traces it. Separate pieces are bridged at
  /// their nearest points into one ring.
  Polygon outline() const;

 private:
  Size canvas_;
  Rect region_;
  std::vector<std::uint8_t> pixels_;
};

/// The nearest point, or the part of a box, within [0, width] x [0, height].
TERCEL_API Point clamp(Point point, Size canvas);
TERCEL_API Box clamp(const Box& box, Size canvas);

/// The smallest upright box around the points; all zeros for none.
TERCEL_API Box bounds(std::span<const Point> points);

}  // namespace tercel
