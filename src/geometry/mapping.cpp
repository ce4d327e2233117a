// Takes each kind of shape through an ImageInfo, in both directions.

#include <cmath>

#include "base/error.h"
#include "geometry/shapes.h"
#include "tercel/image_info.h"

namespace tercel {
namespace {

Box mapped(const Box& box, const Transform& map) {
  // A flip swaps which edge is first. Any other order is kept, so that a box that a model gave inside out stays so.
  const Point a = map({box.x1, box.y1});
  const Point b = map({box.x2, box.y2});
  const bool mirrored_x = map.xx + map.xy < 0;
  const bool mirrored_y = map.yx + map.yy < 0;
  return {mirrored_x ? b.x : a.x, mirrored_y ? b.y : a.y, mirrored_x ? a.x : b.x, mirrored_y ? a.y : b.y};
}

Polygon mapped(Polygon polygon, const Transform& map) {
  for (Point& point : polygon) point = map(point);
  return polygon;
}

/// Mapping the width's side and keeping the area composes across steps and inverts, which fitting a box to the four
/// mapped corners would not.
RotatedBox mapped(const RotatedBox& box, const Transform& map) {
  const Transform linear{map.xx, map.xy, 0, map.yx, map.yy, 0};
  const Point side = linear({std::cos(box.angle), std::sin(box.angle)});
  const double stretch = std::hypot(side.x, side.y);
  const double area_scale = std::abs(map.xx * map.yy - map.xy * map.yx);
  return {map(box.center), box.width * stretch, box.height * area_scale / stretch, std::atan2(side.y, side.x)};
}

/// The index of the pixel under a coordinate. One that falls on an edge must not depend on rounding errors.
int pixel_under(double coordinate) { return static_cast<int>(std::floor(coordinate + 1e-9)); }

Mask mapped(const Mask& mask, const Transform& map, Size canvas, const Box& shown) {
  const auto centres_within = [&](const Box& box) {
    return pixels_within({box.x1 - 0.5, box.y1 - 0.5, box.x2 - 0.5, box.y2 - 0.5}, canvas);
  };
  const Rect from = mask.region();
  const Box reach = mapped(Box{from.x + 0.0, from.y + 0.0, from.right() + 0.0, from.bottom() + 0.0}, map);
  // A pixel more on each side, for centres that fall exactly on the region's edge.
  const Rect region =
      intersection(centres_within({reach.x1 - 1, reach.y1 - 1, reach.x2 + 1, reach.y2 + 1}), centres_within(shown));

  const Transform back = map.inverse();
  std::vector<std::uint8_t> pixels(static_cast<std::size_t>(region.width) * region.height);
  auto pixel = pixels.begin();
  for (int y = region.y; y < region.bottom(); ++y) {
    for (int x = region.x; x < region.right(); ++x) {
      const Point source = back({x + 0.5, y + 0.5});
      *pixel++ = mask.at(pixel_under(source.x), pixel_under(source.y)) ? 1 : 0;
    }
  }
  return {canvas, region, std::move(pixels)};
}

void expect_canvas(Size actual, Size expected) {
  if (actual != expected) {
    fail(ErrorKind::argument, "the canvas is {}x{}, but this mapping starts from {}x{}", actual.width, actual.height,
         expected.width, expected.height);
  }
}

}  // namespace

Point ImageInfo::to_current(Point point) const { return transform_(point); }
Point ImageInfo::to_original(Point point) const { return transform_.inverse()(point); }

Box ImageInfo::to_current(const Box& box) const { return mapped(box, transform_); }
Box ImageInfo::to_original(const Box& box) const { return mapped(box, transform_.inverse()); }

Polygon ImageInfo::to_current(Polygon polygon) const { return mapped(std::move(polygon), transform_); }
Polygon ImageInfo::to_original(Polygon polygon) const { return mapped(std::move(polygon), transform_.inverse()); }

RotatedBox ImageInfo::to_current(const RotatedBox& box) const { return mapped(box, transform_); }
RotatedBox ImageInfo::to_original(const RotatedBox& box) const { return mapped(box, transform_.inverse()); }

Mask ImageInfo::to_current(const Mask& mask) const {
  expect_canvas(mask.canvas(), original_);
  return mapped(mask, transform_, size_, content_);
}

Mask ImageInfo::to_original(const Mask& mask) const {
  expect_canvas(mask.canvas(), size_);
  return mapped(mask, transform_.inverse(), original_, to_original(content_));
}

Points ImageInfo::to_current(const Points& points) const {
  expect_canvas(points.canvas(), original_);
  return points.moved(transform_, size_, content_);
}

Points ImageInfo::to_original(const Points& points) const {
  expect_canvas(points.canvas(), size_);
  return points.moved(transform_.inverse(), original_, to_original(content_));
}

}  // namespace tercel
