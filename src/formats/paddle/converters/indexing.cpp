#include <algorithm>
#include <array>

#include "formats/paddle/converters.h"

namespace tercel::paddle {
namespace {

/// Going backwards, an end of -1 is before the first element.
Operand legacy_ends(const Call& call, std::size_t operand) {
  if (!call.has(operand + 1)) return call.list(operand);
  Amounts ends = call.amounts(operand);
  const Amounts steps = call.amounts(operand + 1);
  for (std::size_t i = 0; i < std::min(ends.size(), steps.size()); ++i) {
    if (ends[i].known() == -1 && steps[i].known().value_or(1) < 0) ends[i] = -kToTheEnd;
  }
  return joined(ends);
}

/// `first` is the operand with the starts, which the ends and any steps follow.
Expr sliced(const Call& call, const Expr& x, std::size_t first) {
  const Index axes = call.integers("axes");
  if (axes.empty()) return x;
  Operands inputs{x, call.list(first), call.scope().is_legacy ? legacy_ends(call, first + 1) : call.list(first + 1),
                  axes};
  if (call.has(first + 2)) inputs.push_back(call.list(first + 2));
  return op("Slice", inputs);
}

/// A legacy program has no tensors of rank 0, and keeps one axis instead.
Lowered take_slice(const Call& call) {
  const Expr part = sliced(call, call[0], 1);
  Index dropped = call.integers("decrease_axis");
  if (std::ssize(dropped) == call.rank() && !call.result().shape.empty()) dropped.pop_back();
  return dropped.empty() ? part : op("Squeeze", {part, dropped});
}

/// Slicing a tensor of the elements' positions gives those that are written.
Lowered set_slice(const Call& call, std::size_t first, bool has_tensor) {
  const Expr flat = reshape(call[0], {-1});
  Expr places = sliced(call, reshape_to(count_up(size_of(flat, 0)), call.sizes()), first);
  if (const Index dropped = call.integers("decrease_axes"); !dropped.empty()) places = op("Squeeze", {places, dropped});
  const Shape stated = call.setting("values").reals.size() == 1 ? Shape() : call.integers("shape");
  const Expr values = has_tensor ? call.as(1, call.type()) : call.constant(call.setting("values"), call.type(), stated);
  const Expr spread = op("Expand", {values, op("Shape", {places})});
  return reshape_to(op("ScatterElements", {flat, reshape(places, {-1}), reshape(spread, {-1})}), call.sizes());
}

Lowered gather(const Call& call) {
  const Expr index = call.rank(1) == 2 ? reshape(call[1], {-1}) : call[1];  // A column counts as a list.
  return op("Gather", {call[0], index}, along(call.fixed_axis(2, call.rank())));
}

Lowered take_along_axis(const Call& call) {
  return op("GatherElements", {call[0], call[1]}, along(call.integer("axis")));
}

Lowered embedding(const Call& call) {
  const Expr rows = op("Gather", {call[1], call[0]});
  const std::int64_t padding = call.integer("padding_idx", -1);
  if (padding < 0) return rows;
  return where(unsqueeze(op("Equal", {call[0], call.number(static_cast<double>(padding))}), -1),
               call.number(0, call.type(1)), rows);
}

Lowered gather_nd(const Call& call) { return op("GatherND", {call[0], call.as(1, ElementType::int64)}); }
Lowered index_select(const Call& call) {
  return op("Gather", {call[0], call[1]}, along(call.integer("axis", call.integer("dim"))));
}
Lowered nonzero(const Call& call) { return transpose(op("NonZero", {call.as(0, ElementType::boolean)}), {1, 0}); }

// clang-format off
constexpr Table<Converter> kIndexingConverters{
    {{"embedding"}, embedding},
    {{"gather"}, gather},
    {{"gather_nd"}, gather_nd},
    {{"index_select"}, index_select},
    {{"nonzero"}, nonzero},
    {{"set_value"}, [](const Call& call) { return set_slice(call, 1, false); }},
    {{"set_value_with_tensor"}, [](const Call& call) { return set_slice(call, 2, call.has(1)); }},
    {{"slice", "strided_slice"}, take_slice},
    {{"take_along_axis"}, take_along_axis},
};
// clang-format on

}  // namespace

Converters indexing_converters() { return kIndexingConverters; }

}  // namespace tercel::paddle
