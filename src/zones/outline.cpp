#include "zones/outline.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "base/error.h"
#include "base/limits.h"

namespace tercel {
namespace {

Point operator-(Point a, Point b) { return {a.x - b.x, a.y - b.y}; }
double dot(Point a, Point b) { return a.x * b.x + a.y * b.y; }
double cross(Point a, Point b) { return a.x * b.y - a.y * b.x; }
double length(Point a) { return std::hypot(a.x, a.y); }

Point unit(Point a) { return length(a) > 0 ? Point{a.x / length(a), a.y / length(a)} : Point(); }

Point offset_from_segment(Point point, Point start, Point end) {
  const Point along = end - start;
  const double share = along == Point() ? 0 : std::clamp(dot(point - start, along) / dot(along, along), 0.0, 1.0);
  return point - Point{start.x + share * along.x, start.y + share * along.y};
}

Bearing bearing_in_area(Point point, std::span<const Point> ring) {
  Point nearest{HUGE_VAL, HUGE_VAL};
  bool is_inside = false;
  for (Point start = ring.back(); const Point end : ring) {
    nearest = std::min(nearest, offset_from_segment(point, start, end),
                       [](Point a, Point b) { return dot(a, a) < dot(b, b); });
    const bool spans_row = (start.y > point.y) != (end.y > point.y);
    if (spans_row && point.x < std::lerp(start.x, end.x, (point.y - start.y) / (end.y - start.y)))
      is_inside = !is_inside;
    start = end;
  }
  constexpr double kRounding = 1e-6;  // A box that the picture cuts off lies exactly on an edge along that border.
  if (length(nearest) < kRounding) return {};
  return {is_inside ? length(nearest) : -length(nearest), unit(nearest)};
}

bool lie_apart(Point a, Point b, Point start, Point end) {
  return cross(end - start, a - start) * cross(end - start, b - start) < 0;
}

void check_area(std::span<const Point> ring) {
  double twice_area = 0;
  const auto next = [&](std::size_t i) { return ring[(i + 1) % ring.size()]; };
  for (std::size_t i = 0; i < ring.size(); ++i) {
    twice_area += cross(ring[i], next(i));
    for (std::size_t j = 0; j < i; ++j) {
      if (lie_apart(ring[i], next(i), ring[j], next(j)) && lie_apart(ring[j], next(j), ring[i], next(i)))
        fail(ErrorKind::argument, "its sides {} and {} cross. List its points in the order of a walk around it", j + 1,
             i + 1);
    }
  }
  if (twice_area == 0) fail(ErrorKind::argument, "its points enclose nothing. A line has only two");
}

void check_zone(const Zone& zone) {
  if (zone.points.size() < 2)
    fail(ErrorKind::argument, "a line has two points and an area more, but it has {}", zone.points.size());
  if (zone.points.size() > limits::kZonePoints)
    fail(ErrorKind::limit, "it has more than {} points", limits::kZonePoints);
  bool are_shares = true;
  bool has_pixels = false;
  bool has_percent = false;
  for (const auto [x, y, x_is_percent, y_is_percent] : zone.points) {
    for (const auto& [value, is_percent] : {std::pair(x, x_is_percent), std::pair(y, y_is_percent)}) {
      in_range("a coordinate", value, {-limits::kZoneReach, limits::kZoneReach});
      are_shares = are_shares && !is_percent && std::abs(value) <= 1;
      (is_percent ? has_percent : has_pixels) |= value != 0;
    }
  }
  for (const double share : {zone.anchor.x, zone.anchor.y}) in_range("its anchor", share, {0.0, 1.0});
  if (zone.is_line() && zone.points[0] == zone.points[1]) fail(ErrorKind::argument, "its two points are the same");
  if (are_shares) fail(ErrorKind::argument, "its points are pixels, and lie within one. For half of a side, write 50%");
  // With both units, its shape depends on the picture.
  if (!zone.is_line() && !(has_pixels && has_percent)) check_area(zone.on({100, 100}));
}

}  // namespace

Polygon Zone::on(Size picture) const {
  Polygon outline;
  for (const auto [x, y, x_is_percent, y_is_percent] : points)
    outline.push_back({x_is_percent ? x * picture.width / 100 : x, y_is_percent ? y * picture.height / 100 : y});
  return outline;
}

Bearing bearing_of(Point point, std::span<const Point> outline) {
  if (outline.size() > 2) return bearing_in_area(point, outline);
  const Point along = unit(outline[1] - outline[0]);
  const Point inwards{along.y, -along.x};
  return {dot(point - outline[0], inwards), inwards};
}

bool passes_between(Point from, Point to, std::span<const Point> line) {
  return cross(to - from, line[0] - from) * cross(to - from, line[1] - from) <= 0;
}

void check_zones(std::span<const Zone> zones) {
  if (zones.empty()) fail(ErrorKind::argument, "there is no zone");
  if (zones.size() > limits::kZones) fail(ErrorKind::limit, "there are more than {} zones", limits::kZones);
  std::set<std::string_view> names;
  for (const Zone& zone : zones) {
    if (zone.name.empty()) fail(ErrorKind::argument, "zone number {} has no name", names.size() + 1);
    if (!names.insert(zone.name).second) fail(ErrorKind::argument, "two zones are named '{}'", zone.name);
    concerning(fmt::format("the zone '{}'", zone.name), ErrorKind::argument, [&] { check_zone(zone); });
  }
}

}  // namespace tercel
