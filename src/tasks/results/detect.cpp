#include "tasks/results/results.h"

namespace tercel {

void add_boxes(const Candidates& chosen, const HeadLayout& head, Result& result) {
  result.detections.reserve(chosen.boxes.size());
  for (const Candidate& candidate : chosen.boxes) {
    const Box box = result.geometry.to_original(candidate.box.widened());
    result.detections.emplace_back(candidate.label, candidate.score,
                                   is_detr(head.layout) ? box : clamp(box, result.size()));
  }
}

}  // namespace tercel
