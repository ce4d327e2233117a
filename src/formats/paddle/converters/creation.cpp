#include <algorithm>
#include <array>

#include "formats/paddle/converters.h"

namespace tercel::paddle {
namespace {

constexpr std::size_t kMostKnown = 64;

Lowered stated(const Call& call, const Setting& elements, const Shape& shape) {
  const ElementType type = call.result().type;
  const Expr value = call.constant(elements, type, shape);
  return elements.reals.size() <= kMostKnown ? Lowered(value, converted(elements, type)) : value;
}

Lowered filled(const Call& call, const Setting& value, const Operand& shape) {
  if (shape.integers() != nullptr &&
      std::ranges::all_of(*shape.integers(), [](std::int64_t size) { return size == 1; })) {
    return stated(call, value, *shape.integers());
  }
  return op("Expand", {call.constant(value, call.result().type, {}), shape});
}

Lowered filled_from(const Call& call, std::size_t operand, const Operand& shape) {
  if (const std::optional<Setting>& known = call.held(operand).known) return filled(call, *known, shape);
  return op("Expand", {call.scalar(operand, call.result().type), shape});
}

Lowered full(const Call& call) { return filled(call, call.setting("value"), call.integers("shape")); }
Lowered full_like(const Call& call) { return filled_from(call, 1, joined(call.sizes())); }
Lowered full_with_tensor(const Call& call) { return filled_from(call, 0, call.list(1)); }
Lowered full_int_array(const Call& call) {
  return stated(call, call.setting("value"), {std::ssize(call.setting("value").reals)});
}
Lowered assign_value(const Call& call) { return stated(call, call.setting("values"), call.integers("shape")); }
Lowered assign(const Call& call) { return {call[0], call.held().known}; }

Lowered full_batch_size_like(const Call& call) {
  const Index stated_shape = call.integers("shape");
  Amounts shape(stated_shape.begin(), stated_shape.end());
  shape[axis_within(call.integer("output_dim_idx"), std::ssize(shape))] = call.size(call.integer("input_dim_idx"));
  return filled(call, call.setting("value"), joined(shape));
}

Lowered convert_type(const Call& call) {
  const std::optional<Setting>& known = call.held().known;
  return {call.as(0, call.result().type), known ? std::optional(converted(*known, call.result().type)) : std::nullopt};
}

/// Each operand is cast to the result's type before anything is counted.
Lowered arange(const Call& call) {
  const ElementType type = call.result().type;
  const ElementType counted_in = element_size(type) < 4 ? ElementType::float32 : type;  // Range has no narrower types.
  const auto operand = [&](std::size_t index) {
    return counted_in == type ? call.scalar(index, type) : cast(call.scalar(index, type), counted_in);
  };
  const Expr range = op("Range", {operand(0), operand(1), operand(2)});
  return counted_in == type ? range : cast(range, type);
}

Lowered meshgrid(const Call& call) {
  Exprs lines;
  Operands sizes;
  for (const Held& item : call.items(0)) {
    lines.push_back(item.shape.empty() ? unsqueeze(call.expr(item), 0) : call.expr(item));
    sizes.emplace_back(size_of(lines.back(), 0));
  }
  const Operand shape = list_of(sizes);
  for (std::int64_t axis = 0; Expr& line : lines)
    line = op("Expand", {placed_on(line, axis++, std::ssize(sizes)), shape});
  return lines;
}

Lowered shape(const Call& call) {
  const Expr sizes = op("Shape", {call[0]});
  return call.result().type == ElementType::int64 ? sizes : cast(sizes, call.result().type);
}

Lowered numel(const Call& call) {
  return op("ReduceProd", {op("Shape", {call[0]})},
            {integer_attribute("keepdims", call.result().shape.empty() ? 0 : 1)});
}

Lowered one_hot(const Call& call) {
  const Expr labels = unsqueeze(call.as(0, ElementType::int64), -1);
  return cast(op("Equal", {labels, call.count_to(call.amounts(1).at(0))}), call.result().type);
}

// clang-format off
constexpr Table<Converter> kCreationConverters{
    {{"arange"}, arange},
    {{"assign", "assign_out", "share_data"}, assign},
    {{"assign_value"}, assign_value},
    {{"cast"}, convert_type},
    {{"full"}, full},
    {{"full_batch_size_like"}, full_batch_size_like},
    {{"full_int_array"}, full_int_array},
    {{"full_like"}, full_like},
    {{"full_with_tensor"}, full_with_tensor},
    {{"meshgrid"}, meshgrid},
    {{"numel"}, numel},
    {{"one_hot"}, one_hot},
    {{"shape", "shape64"}, shape},
};
// clang-format on

}  // namespace

Converters creation_converters() { return kCreationConverters; }

}  // namespace tercel::paddle
