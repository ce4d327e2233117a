#include "formats/slicing.h"

#include "base/error.h"

namespace tercel {
namespace {

Operand element_of(const Operand& list, std::size_t index) {
  if (list.expr() != nullptr) return slice(*list.expr(), 0, index, index + 1);
  if (index >= list.integers()->size()) fail(ErrorKind::model, "it has fewer bounds than steps");
  return (*list.integers())[index];
}

Operand after(const Operand& index) {
  if (index.expr() != nullptr) return index + 1;
  const std::int64_t at = index.integers()->front();
  return at == -1 || at == kToTheEnd ? kToTheEnd : at + 1;
}

}  // namespace

Expr strided_slice(const Expr& x, const StridedSlice& slice) {
  Operands starts;
  Operands ends;
  Index axes;
  Index steps;
  Index dropped;
  for (std::size_t axis = 0; axis < std::min<std::size_t>(slice.steps.size(), 64); ++axis) {
    const auto is_set = [&](std::uint64_t mask) { return (mask >> axis & 1U) != 0; };
    const std::int64_t step = is_set(slice.dropped) ? 1 : slice.steps[axis];
    if (is_set(slice.dropped)) {
      dropped.push_back(static_cast<std::int64_t>(axis));
    } else if (step == 1 && is_set(slice.whole_begin) && is_set(slice.whole_end)) {
      continue;
    }
    const std::int64_t first = step > 0 ? 0 : -1;
    const std::int64_t past_last = step > 0 ? kToTheEnd : -kToTheEnd;
    starts.push_back(is_set(slice.whole_begin) ? Operand(first) : element_of(slice.begin, axis));
    if (is_set(slice.dropped)) {
      ends.push_back(after(starts.back()));
    } else {
      ends.push_back(is_set(slice.whole_end) ? Operand(past_last) : element_of(slice.end, axis));
    }
    axes.push_back(static_cast<std::int64_t>(axis));
    steps.push_back(step);
  }
  const Expr part = axes.empty() ? x : op("Slice", {x, list_of(starts), list_of(ends), axes, steps});
  return dropped.empty() ? part : op("Squeeze", {part, dropped});
}

Index from_start(Index order) {
  for (std::int64_t& axis : order) axis += axis < 0 ? std::ssize(order) : 0;
  return order;
}

}  // namespace tercel
