#include <algorithm>
#include <cmath>
#include "tasks/results/results.h"

namespace tercel {
namespace {

/// Nothing if the picture was not scaled to fit inside, as under a recipe of the user's.
std::optional<Transform> by_one_gain(const ImageInfo& geometry, BoxMapping mapping) {
  const auto [width, height] = geometry.original_size();
  const Size input = geometry.size();
  const double gain = std::min(1.0 * input.width / width, 1.0 * input.height / height);
  const double share = mapping == BoxMapping::centred ? 0.5 : 0;
  const Point corner{(input.width - width * gain) * share, (input.height - height * gain) * share};
  const Box content = geometry.content();
  const auto is_near = [](double a, double b) { return std::abs(a - b) <= 1; };
  if (!is_near(content.x1, corner.x) || !is_near(content.y1, corner.y) || !is_near(content.width(), width * gain) ||
      !is_near(content.height(), height * gain))
    return std::nullopt;
  return Transform{.xx = 1 / gain, .dx = -corner.x / gain, .yy = 1 / gain, .dy = -corner.y / gain};
}

Box moved(const Box& box, const Transform& transform) {
  const Point first = transform({box.x1, box.y1});
  const Point last = transform({box.x2, box.y2});
  return {first.x, first.y, last.x, last.y};
}

}  // namespace

void add_boxes(const Candidates& chosen, BoxMapping mapping, bool clips, Result& result) {
  const std::optional<Transform> own =
      mapping == BoxMapping::exact ? std::nullopt : by_one_gain(result.geometry, mapping);
  result.detections.reserve(chosen.boxes.size());
  for (const Candidate& candidate : chosen.boxes) {
    const Box box = own ? moved(candidate.box.widened(), *own) : result.geometry.to_original(candidate.box.widened());
    result.detections.emplace_back(candidate.label, candidate.score, clips ? clamp(box, result.size()) : box);
  }
}

}  // namespace tercel
