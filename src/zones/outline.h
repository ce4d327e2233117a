#pragma once

#include <span>

#include "tercel/zones.h"

namespace tercel {

/// Where a point lies, seen from a zone's edge.
struct Bearing {
  double depth = 0;  ///< Pixels from the edge: positive on a line's `in` side, or inside an area.
  Point direction;   ///< At right angles to the edge, with a length of 1.
};

/// `outline` is a zone's points in pixels. A line counts as endless here.
Bearing bearing_of(Point point, std::span<const Point> outline);

/// For a step from one side of a line to the other: whether it passes between the line's ends.
bool passes_between(Point from, Point to, std::span<const Point> line);

/// Throws an Error of kind `argument` that names the first zone which cannot count.
void check_zones(std::span<const Zone> zones);

}  // namespace tercel
