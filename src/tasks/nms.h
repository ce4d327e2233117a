#pragma once

#include <vector>

#include "spec/candidates.h"

// Both take boxes from best to worst and give the survivors in that order. They stop at one more than `max_det`,
// which tells the caller that there were too many. There is no time limit, so the load on the machine cannot change
// a result.

namespace tercel {

inline constexpr std::size_t kMostCandidates = 30'000;  ///< That go into NMS.

/// Ultralytics keeps classes apart by moving each one's boxes aside in float32, which rounds them to as little as
/// 1/16 px. Rounding the same way makes the same decision where an overlap is close to the threshold.
constexpr FloatBox as_ultralytics_rounds(const FloatBox& box, int group) {
  constexpr float kClassOffset = 7680;
  const float offset = static_cast<float>(group) * kClassOffset;
  return {box.x1 + offset, box.y1 + offset, box.x2 + offset, box.y2 + offset};
}

/// A box goes if it overlaps a better one that stayed.
std::vector<Candidate> suppress(const Candidates& sorted, const Selection& selection);

/// A box goes if it overlaps any better one, whether or not that stayed. The first extra is the angle.
std::vector<Candidate> suppress_rotated(const Candidates& sorted, const Selection& selection);

inline RotatedBox rotated_box(const Candidate& candidate, const Extras& extras) {
  const Box box = candidate.box.widened();
  return {box.center(), box.width(), box.height(), extras(candidate, 0)};
}

}  // namespace tercel
