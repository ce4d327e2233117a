#pragma once

#include <vector>

#include "spec/candidates.h"

// Both take boxes from best to worst and give the survivors in that order. They stop at one more than `max_det`,
// which tells the caller that there were too many. There is no time limit, so the load on the machine cannot change
// a result.

namespace tercel {

/// A box goes if it overlaps a better one that stayed.
std::vector<Candidate> suppress(const Candidates& sorted, const Selection& selection);

/// A box goes if it overlaps any better one, whether or not that stayed. The first extra is the angle.
std::vector<Candidate> suppress_rotated(const Candidates& sorted, const Selection& selection);

inline RotatedBox rotated_box(const Candidate& candidate, const Extras& extras) {
  const Box box = candidate.box.widened();
  return {box.center(), box.width(), box.height(), extras(candidate, 0)};
}

}  // namespace tercel
