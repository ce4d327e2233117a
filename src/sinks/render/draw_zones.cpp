#include <cmath>

#include "base/error.h"
#include "base/pixels.h"
#include "sinks/render/canvas.h"

namespace tercel {
namespace {

/// Warm ones, which the first classes do not have.
constexpr auto kZoneColors = std::to_array<Color>({0xFFB000, 0xFF444F, 0xCCED00, 0xFF6FDD, 0xFC6D2F, 0x00F344});

std::string caption_of(const Zone& zone, const ZoneCount& total) {
  if (zone.is_line()) return fmt::format("{}: {} in, {} out", zone.name, total.in, total.out);
  const std::string visits = total.in > 0 ? fmt::format(", {} in, {} out", total.in, total.out) : "";
  return fmt::format("{}: {} now{}", zone.name, total.occupancy, visits);
}

/// From the line's middle, the way of `in`.
void draw_arrow(Canvas& canvas, Point start, Point end, Color color) {
  const double reach = 2.0 * canvas.font_size() / std::max(std::hypot(end.x - start.x, end.y - start.y), 1.0);
  const Point middle = Box{start.x, start.y, end.x, end.y}.center();
  canvas.arrow(middle, {middle.x + reach * (end.y - start.y), middle.y - reach * (end.x - start.x)}, color);
}

}  // namespace

Image draw_zones(const Image& picture, std::span<const Zone> zones, std::span<const ZoneCount> counts,
                 const DrawOptions& options) {
  constexpr unsigned kFaint = 40;
  if (picture.empty()) fail(ErrorKind::argument, "there is no picture to draw zones on");
  if (std::ranges::any_of(zones, [](const Zone& zone) { return zone.points.size() < 2; }))
    fail(ErrorKind::argument, "a zone has fewer than two points");
  std::vector<ZoneCount> totals(zones.size());
  for (const ZoneCount& count : counts) {
    if (count.zone >= zones.size()) fail(ErrorKind::argument, "a count is for a zone that is not among them");
    totals[count.zone].in += count.in;
    totals[count.zone].out += count.out;
    totals[count.zone].occupancy += count.occupancy;
  }
  Image drawn = copy_as_bgr(picture);
  Canvas canvas(drawn, options);
  std::vector<Canvas::Line> captions;  // In one list, where they cover neither each other nor the zones.
  for (const Zone& zone : zones) {
    const Polygon outline = zone.on(picture.size());
    const Color color = kZoneColors[captions.size() % kZoneColors.size()];
    zone.is_line() ? draw_arrow(canvas, outline[0], outline[1], color) : canvas.fill(outline, color, kFaint);
    canvas.outline(outline, color);
    captions.push_back({caption_of(zone, totals[captions.size()]), color});
  }
  if (options.labels) canvas.panel(captions);
  return drawn;
}

}  // namespace tercel
