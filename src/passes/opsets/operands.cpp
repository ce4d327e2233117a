#include <algorithm>

#include "base/text.h"
#include "graph/constant.h"
#include "passes/opsets/changes.h"

namespace tercel::opsets {
namespace {

bool is_integer(ElementType type) {
  return is_one_of(to_string(type), {"int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64"});
}

Expr lesser(const Expr& a, const Expr& b) { return op("Where", {a < b, a, b}); }
Expr greater(const Expr& a, const Expr& b) { return op("Where", {a < b, b, a}); }

Attribute tensor_attribute(const Tensor& value) {
  return {.name = "value", .kind = Attribute::Kind::tensor, .tensors = {make_constant("", value)}};
}

/// Whether a Reshape gives the same if a 0 in its target copies the size of its input.
bool may_copy_sizes(const Conversion& site) {
  if (const std::optional<Index> target = site.scope.integers(site.node.inputs.at(1)))
    return std::ranges::count(*target, 0) == 0;
  const Dims given = site.scope.type(site.node.inputs[0]).shape.value_or(Dims());
  const std::optional<Dims>& result = site.scope.type(site.node.outputs.at(0)).shape;
  for (std::size_t axis = 0; result && axis < result->size(); ++axis) {
    const Dim& size = (*result)[axis];
    if (size.is_unknown() || (size.bounds().lowest < 1 && (axis >= given.size() || given[axis] != size))) return false;
  }
  return result.has_value();
}

}  // namespace

std::optional<Expr> lower_arg_extreme(const Conversion& site) {
  const bool takes_last = site.node.integer("select_last_index", 0) != 0;
  erase_attribute(site.node, "select_last_index");
  if (!takes_last) return std::nullopt;
  const std::int64_t axis = site.node.integer("axis", 0);
  const Expr from_the_end = site.again({op("Slice", {site.input(0), -1, -kToTheEnd, axis, -1})});
  return length_of(site, site.input(0), axis) - site.number(1, ElementType::int64) - from_the_end;
}

// Its inputs had to be of one type.
std::optional<Expr> lower_batch_norm(const Conversion& site) {
  if (site.opset < 14 && site.node.outputs.size() > 1) refuse("its statistics need opset 14");
  std::vector<ElementType> types;
  for (std::size_t i = 0; i < site.node.inputs.size(); ++i) {
    if (site.element(i) != ElementType::undefined) types.push_back(site.element(i));
  }
  if (std::ranges::adjacent_find(types, std::not_equal_to()) == types.end()) return std::nullopt;
  if (site.node.outputs.size() > 1) refuse("statistics of mixed types need opset 15");
  const ElementType working = working_type(std::ranges::max(types, {}, element_size));
  Operands inputs;
  for (std::size_t i = 0; i < site.node.inputs.size(); ++i)
    inputs.emplace_back(converted(site.input(i), site.element(i), working));
  return converted(site.again(inputs), working, site.known_element(0));
}

std::optional<Expr> raise_batch_norm(const Conversion& site) {
  if (site.node.outputs.size() > 1) refuse("it gives statistics for training, which opset 14 has changed");
  return std::nullopt;
}

std::optional<Expr> lower_constant(const Conversion& site) {
  for (Attribute& value : site.node.attributes) {
    if (value.name.starts_with("value_string")) refuse("its text needs opset 12");
    const bool is_real = value.name.starts_with("value_float");
    if (!is_real && !value.name.starts_with("value_int")) continue;
    const auto count = is_real ? std::ssize(value.reals) : std::ssize(value.integers);
    if (!value.name.ends_with('s') && count != 1) refuse("it has no value");
    const Shape shape = value.name.ends_with('s') ? Shape{count} : Shape();
    value = tensor_attribute(is_real ? Tensor(ElementType::float32, shape, value.reals.data())
                                     : Tensor(ElementType::int64, shape, value.integers.data()));
  }
  return std::nullopt;
}

// It did not take bfloat16, which Expand did.
std::optional<Expr> lower_constant_of_shape(const Conversion& site) {
  const Attribute* value = find_attribute(site.node, "value");
  if (value == nullptr || value->tensors.empty() || value->tensors.front().element != ElementType::bfloat16)
    return std::nullopt;
  const Expr list(site.builder, site.builder.node("Constant", {}, {*value}));
  return op("Expand", {op("Reshape", {list, Index()}), site.input(0)});
}

// Outside training it copies its input, whatever the ratio.
std::optional<Expr> lower_dropout(const Conversion& site) {
  if (site.has_input(2) && site.integers(2) != Index{0}) refuse("its training_mode needs opset 12");
  if (site.has_output(1))  // Runtimes did not fill the mask.
    site.give(1, op("Expand", {site.number(1, ElementType::boolean), op("Shape", {site.input(0)})}));
  return op("Identity", {site.input(0)});
}

std::optional<Expr> raise_dropout(const Conversion& site) {
  erase_attribute(site.node, "ratio");
  return std::nullopt;
}

// Clip, Max and Min took only floats, which do not hold every int32.
std::optional<Expr> lower_extremes(const Conversion& site) {
  if (!is_integer(site.element(0))) return std::nullopt;
  Expr result = site.input(0);
  for (std::size_t i = 1; i < site.node.inputs.size(); ++i) {
    const bool is_upper_bound = site.node.op_type == "Min" || (site.node.op_type == "Clip" && i == 2);
    if (site.has_input(i)) result = (is_upper_bound ? lesser : greater)(result, site.input(i));
  }
  return result.name() == site.node.inputs[0] ? op("Identity", {result}) : result;
}

std::optional<Expr> raise_erf(const Conversion& site) {
  if (!is_integer(site.element(0))) return std::nullopt;
  return cast(site.again({to_float(site.input(0))}), site.element(0));
}

// Each tuple of indices starts with its own place along the batch's axes.
std::optional<Expr> lower_gather_nd(const Conversion& site) {
  const std::int64_t batch_axes = site.node.integer("batch_dims", 0);
  erase_attribute(site.node, "batch_dims");
  if (batch_axes <= 0) return std::nullopt;
  if (batch_axes >= site.rank(1)) refuse("its indices have too few axes");
  const Expr indices = site.input(1);
  const Expr tuples = slice(op("Shape", {indices}), 0, 0, -1);
  Exprs parts;
  for (std::int64_t axis = 0; axis < batch_axes; ++axis) {
    Index column(site.rank(1) - axis, 1);
    column.front() = -1;
    parts.push_back(expand(op("Reshape", {places_along(site, indices, axis), column}), {tuples, 1}));
  }
  parts.push_back(indices);
  return site.again({site.input(0), concat(parts, -1)});
}

std::optional<Expr> lower_integer_relu(const Conversion& site) {
  if (!is_integer(site.element(0))) return std::nullopt;
  return op("Max", {site.input(0), site.number(0, site.element(0))});
}

// Base and exponent were floats of one type.
std::optional<Expr> lower_power(const Conversion& site) {
  const ElementType base = site.element(0);
  const ElementType exponent = site.element(1);
  if (base == ElementType::undefined || (base == exponent && !is_integer(base))) return std::nullopt;
  const ElementType working =
      is_integer(base) || exponent == ElementType::float64 ? ElementType::float64 : working_type(base);
  return converted(site.again({converted(site.input(0), base, working), converted(site.input(1), exponent, working)}),
                   working, base);
}

// A 0 in the target copied the input's size. So the input gets one axis for each of the target's, which is empty where
// that is 0 and otherwise of size 1, and a last one for its elements.
std::optional<Expr> lower_reshape(const Conversion& site) {
  const bool takes_zeros = site.node.integer("allowzero", 0) != 0;
  erase_attribute(site.node, "allowzero");
  if (!takes_zeros || may_copy_sizes(site)) return std::nullopt;
  const Expr target = site.input(1);
  const Expr ones = expand(1, {op("Shape", {target})});
  const Expr leading = cast(cast(target, ElementType::boolean), ElementType::int64);
  return site.again({expand(reshape(site.input(0), {ones, -1}), {leading, 1}), target});
}

std::optional<Expr> lower_shape(const Conversion& site) {
  const std::int64_t start = site.node.integer("start", 0);
  const std::int64_t end = site.node.integer("end", kToTheEnd);
  site.node.attributes.clear();
  if (start == 0 && end == kToTheEnd) return std::nullopt;
  return slice(site.again({site.input(0)}), 0, start, end);
}

}  // namespace tercel::opsets
