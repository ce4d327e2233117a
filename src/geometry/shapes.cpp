#include "geometry/shapes.h"

#include <algorithm>
#include <cmath>

namespace tercel {

std::array<Point, 4> RotatedBox::corners() const {
  const Point u{width / 2 * std::cos(angle), width / 2 * std::sin(angle)};
  const Point v{-height / 2 * std::sin(angle), height / 2 * std::cos(angle)};
  const auto corner = [&](double along, double across) {
    return Point{center.x + along * u.x + across * v.x, center.y + along * u.y + across * v.y};
  };
  return {corner(1, 1), corner(1, -1), corner(-1, -1), corner(-1, 1)};
}

Point clamp(Point point, Size canvas) {
  // Adding zero turns -0 into 0, which would otherwise be printed with its sign.
  return {std::clamp<double>(point.x, 0, canvas.width) + 0.0, std::clamp<double>(point.y, 0, canvas.height) + 0.0};
}

Box clamp(const Box& box, Size canvas) {
  const Point first = clamp(Point{box.x1, box.y1}, canvas);
  const Point second = clamp(Point{box.x2, box.y2}, canvas);
  return {first.x, first.y, second.x, second.y};
}

Box bounds(std::span<const Point> points) {
  if (points.empty()) return {};
  const auto [left, right] = std::ranges::minmax(points, {}, &Point::x);
  const auto [top, bottom] = std::ranges::minmax(points, {}, &Point::y);
  return {left.x, top.y, right.x, bottom.y};
}

Rect round_to_rect(const Box& box) {
  const int x = round_half_even(box.x1);
  const int y = round_half_even(box.y1);
  return {x, y, round_half_even(box.x2) - x, round_half_even(box.y2) - y};
}

Rect intersection(const Rect& a, const Rect& b) {
  const int x = std::max(a.x, b.x);
  const int y = std::max(a.y, b.y);
  const Rect shared{x, y, std::min(a.right(), b.right()) - x, std::min(a.bottom(), b.bottom()) - y};
  return shared.empty() ? Rect{} : shared;
}

Rect pixels_within(const Box& box, Size canvas) {
  const Box inside = clamp(box, canvas);
  const Rect pixels =
      round_to_rect({std::ceil(inside.x1), std::ceil(inside.y1), std::ceil(inside.x2), std::ceil(inside.y2)});
  return pixels.empty() ? Rect{} : pixels;
}

int round_half_even(double value) { return static_cast<int>(value - std::remainder(value, 1.0)); }

}  // namespace tercel
