#include "tasks/nms.h"

#include <algorithm>
#include <unordered_map>

namespace tercel {
namespace {

int group_of(const Candidate& candidate, const Selection& selection) {
  return selection.agnostic ? 0 : candidate.label;
}

}  // namespace

std::vector<Candidate> suppress(const Candidates& sorted, const Selection& selection) {
  std::vector<Candidate> kept;
  std::unordered_map<int, std::vector<FloatBox>> kept_by_group;
  for (const Candidate& candidate : sorted.boxes) {
    const int group = group_of(candidate, selection);
    const FloatBox box = as_ultralytics_rounds(candidate.box, group);
    std::vector<FloatBox>& rivals = kept_by_group[group];
    if (std::ranges::any_of(rivals, [&](const FloatBox& rival) { return iou(rival, box) > selection.iou; })) continue;
    rivals.push_back(box);
    kept.push_back(candidate);
    if (kept.size() > selection.max_det) break;
  }
  return kept;
}

std::vector<Candidate> suppress_rotated(const Candidates& sorted, const Selection& selection) {
  std::vector<Candidate> kept;
  std::unordered_map<int, std::vector<Gaussian>> seen_by_group;
  for (const Candidate& candidate : sorted.boxes) {
    const Gaussian box(rotated_box(candidate, sorted.extras));
    std::vector<Gaussian>& rivals = seen_by_group[group_of(candidate, selection)];
    if (std::ranges::none_of(rivals, [&](const Gaussian& rival) { return prob_iou(rival, box) > selection.iou; })) {
      kept.push_back(candidate);
    }
    rivals.push_back(box);
    if (kept.size() > selection.max_det) break;
  }
  return kept;
}

}  // namespace tercel
