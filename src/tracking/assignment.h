#pragma once

#include <cstddef>
#include <span>
#include <vector>

// Two ways to pair rows with columns. Both take only the pairs that are worth matching, sorted by row and then by
// column, so their work grows with the overlaps in a frame and not with the square of its objects.

namespace tercel::tracking {

struct Pair {
  std::size_t row;
  std::size_t column;
  double cost;
};

/// The matches of least total cost, by row, where leaving a row and a column unmatched costs `limit`.
std::vector<Pair> assign_optimally(std::span<const Pair> pairs, double limit);

/// Takes, round by round, the pairs under the limit that are the cheapest of both their row and their column. The limit
/// falls by `step` after each round.
std::vector<Pair> assign_in_rounds(std::vector<Pair> pairs, double limit, double step);

}  // namespace tercel::tracking
