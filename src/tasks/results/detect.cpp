#include "tasks/results/results.h"

namespace tercel {

void add_boxes(const Candidates& chosen, bool clips, Result& result) {
  result.detections.reserve(chosen.boxes.size());
  for (const Candidate& candidate : chosen.boxes) {
    const Box box = result.geometry.to_original(candidate.box.widened());
    result.detections.emplace_back(candidate.label, candidate.score, clips ? clamp(box, result.size()) : box);
  }
}

}  // namespace tercel
