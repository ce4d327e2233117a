#include "sinks/render/draw.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "base/pixels.h"
#include "sinks/render/canvas.h"
#include "sinks/render/pixel_maps.h"

namespace tercel {
namespace {

std::string caption(std::string_view name, float score, const DrawOptions& options) {
  return options.confidences ? fmt::format("{} {:.2f}", name, score) : std::string(name);
}

void label(Canvas& canvas, const Detection& detection, Color color, Names names, const DrawOptions& options) {
  if (detection.corners) {
    const std::string text = detection.text.value_or(options.confidences ? fmt::format("{:.2f}", detection.score) : "");
    if (!text.empty()) canvas.transcript(text, *detection.corners, color);
    return;
  }
  const Point anchor = detection.rotated
                           ? std::ranges::min(detection.rotated->corners(), {}, [](Point p) { return p.x + 2 * p.y; })
                           : Point{detection.box.x1, detection.box.y1};
  const std::string id = detection.track_id ? fmt::format("id:{} ", *detection.track_id) : "";
  canvas.label(id + caption(names[detection.label], detection.score, options), anchor, color);
}

/// What is said of the whole picture.
std::vector<Canvas::Line> panel_lines(const Result& result, Names names, const DrawOptions& options) {
  std::vector<Canvas::Line> lines;
  for (const int best : result.top(options.probabilities ? kTopClasses : 0))
    lines.push_back({caption(names[best], result.probabilities[best], options)});
  for (const auto& [large, share] : largest_shares(result.semantic))
    lines.push_back({names[large], class_color(large)});
  if (!result.depth.empty()) lines.push_back({summary(result, names)});
  return lines;
}

}  // namespace

void check_names(const Result& result, Names names) {
  const auto check = [&](std::int64_t label) {
    if (label < 0 || label >= std::ssize(names))
      fail(ErrorKind::argument, "the result has the label {}, and there are {} names", label, names.size());
  };
  for (const Detection& detection : result.detections) check(detection.label);
  if (!result.probabilities.empty()) check(std::ssize(result.probabilities) - 1);
  for (const auto& [label, share] : label_shares(result.semantic)) check(label);
}

Image draw(const Result& result, Names names, const DrawOptions& options) {
  if (result.error) throw Error(*result.error);
  if (result.image.empty()) fail(ErrorKind::argument, "the result has no picture to draw on; keep_image gives it one");
  check_names(result, names);
  Image drawn = copy_as_bgr(result.image);
  Canvas canvas(drawn, options);
  const auto color_of = [&](const Detection& detection) {
    if (!options.colors.empty()) return options.colors.at(detection.label);
    return class_color(options.by_instance ? detection.track_id.value_or(&detection - result.detections.data())
                                           : detection.label);
  };
  // Layer by layer, so that no line crosses a label. Within a layer the best detection comes last, on top.
  const auto for_each_detection = [&](auto paint) {
    std::for_each(result.detections.rbegin(), result.detections.rend(),
                  [&](const Detection& detection) { paint(detection, color_of(detection)); });
  };

  canvas.tint(result.semantic);
  if (!result.depth.empty()) canvas.tint(result.depth);
  for (const Detection& detection : result.detections) {
    if (options.masks && detection.mask) canvas.tint(result.original_mask(detection), color_of(detection));
  }
  for_each_detection([&](const Detection& detection, Color color) {
    const std::optional<Quad> corners = four_corners(detection);
    if (options.boxes && corners) canvas.outline(*corners, color);
    if (options.boxes && !corners) canvas.frame(detection.box, color);
    canvas.pose(detection.keypoints);
  });
  if (!options.labels) return drawn;

  if (options.boxes)
    for_each_detection(
        [&](const Detection& detection, Color color) { label(canvas, detection, color, names, options); });
  canvas.panel(panel_lines(result, names, options));
  return drawn;
}

}  // namespace tercel
