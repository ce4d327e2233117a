#include <fmt/format.h>

#include <vector>

#include "base/text.h"
#include "sinks/render/text_forms.h"

namespace tercel {
namespace {

/// What follows the class. Empty for a mask too small to have an outline.
std::vector<double> label_numbers(const Result& result, const Detection& detection) {
  std::vector<double> fields;
  const auto add = [&](Point point) {
    fields.insert(fields.end(), {point.x / result.size().width, point.y / result.size().height});
  };
  if (const std::optional<Quad> corners = four_corners(detection)) {
    for (const Point corner : *corners) add(corner);
  } else if (detection.mask) {
    const Polygon outline = result.polygon(detection);
    if (outline.size() < 3) return {};
    for (const Point point : outline) add(point);
  } else {
    add(detection.box.center());
    add({detection.box.width(), detection.box.height()});
  }
  for (const Keypoint& keypoint : detection.keypoints) {
    add(keypoint.position);
    if (keypoint.confidence) fields.push_back(*keypoint.confidence);
  }
  return fields;
}

}  // namespace

std::string label_file(const Result& result, Names names, bool with_confidence) {
  if (!result.embedding.empty()) return fmt::format("{}\n", fmt::join(result.embedding, " "));
  std::string text;
  for (const int label : result.top(kTopClasses)) {
    text += fmt::format("{:.2f} {}\n", result.probabilities[label], printable(names[label]));
  }
  for (const Detection& detection : result.detections) {
    std::vector<double> fields = label_numbers(result, detection);
    if (fields.empty()) continue;
    if (with_confidence) fields.push_back(detection.score);
    text += fmt::format("{} {:g}{}{}\n", detection.label, fmt::join(fields, " "),
                        detection.track_id ? fmt::format(" {}", *detection.track_id) : "",
                        detection.text ? ' ' + printable(*detection.text) : "");
  }
  return text;
}

std::string plain_text(const Result& result) {
  std::string text;
  for (const Detection& line : result.detections) text += line.text ? *line.text + '\n' : "";
  return text;
}

std::string mot_rows(const Result& result, std::int64_t frame) {
  std::string text;
  for (const Detection& found : result.detections) {
    text += fmt::format("{},{},{:.2f},{:.2f},{:.2f},{:.2f},{:.5f},-1,-1,-1\n", frame, found.track_id.value_or(-1),
                        found.box.x1, found.box.y1, found.box.width(), found.box.height(), found.score);
  }
  return text;
}

}  // namespace tercel
