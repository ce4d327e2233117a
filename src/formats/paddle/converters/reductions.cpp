#include <array>
#include <cmath>
#include <numeric>

#include "formats/paddle/converters.h"

namespace tercel::paddle {
namespace {

/// A legacy program has a list of one where PIR has a tensor of rank 0.
Expr as_declared(const Call& call, const Expr& x, bool is_scalar) {
  return is_scalar && !call.result().shape.empty() ? reshape(x, {Index(call.result().shape.size(), 1)}) : x;
}

/// No axes mean all.
Expr reduced(const Call& call, const std::string& op_type, const Expr& x, Index axes) {
  if (call.rank() == 0) return x;
  if (axes.empty() || call.flag("reduce_all") || call.flag("asvector")) {
    axes.resize(call.rank());
    std::iota(axes.begin(), axes.end(), 0);
  }
  for (std::int64_t& axis : axes) axis = axis_within(axis, call.rank());
  const Attribute keep = integer_attribute("keepdims", call.integer("keepdim"));
  const Expr result = op_type == "ReduceSum" ? op(op_type, {x, axes}, {keep})
                                             : op(op_type, {x}, {keep, integers_attribute("axes", axes)});
  return as_declared(call, result, std::ssize(axes) == call.rank() && !call.flag("keepdim"));
}

Lowered reduce(const Call& call, const std::string& op_type) {
  return reduced(call, op_type, call.as(0, call.result().type), call.has(1) ? call.fixed(1) : call.integers("axis"));
}

Lowered reduce_truth(const Call& call, const std::string& op_type) {
  const Expr ones = cast(call.as(0, ElementType::boolean), ElementType::int32);
  return reduced(call, op_type, ones, call.integers("axis")) > call.number(0, ElementType::int32);
}

Lowered p_norm(const Call& call) {
  const double order = call.real("porder", 2);
  const Index axes{call.integer("axis", -1)};
  const Expr sizes = op("Abs", {call[0]});
  if (std::isinf(order)) return reduced(call, order > 0 ? "ReduceMax" : "ReduceMin", sizes, axes);
  if (order == 0) return reduced(call, "ReduceSum", op("Sign", {sizes}), axes);
  return op("Pow", {reduced(call, "ReduceSum", op("Pow", {sizes, call.number(order)}), axes), call.number(1 / order)});
}

Lowered place_of(const Call& call, const std::string& op_type) {
  const bool is_flat = call.flag("flatten") || call.rank() == 0;
  const Expr place = op(op_type, {is_flat ? reshape(call[0], {-1}) : call[0]},
                        {integer_attribute("axis", is_flat ? 0 : call.fixed_axis(1, call.rank())),
                         integer_attribute("keepdims", is_flat ? 0 : call.integer("keepdims"))});
  return cast(as_declared(call, place, is_flat || call.rank() == 1), call.result().type);
}

Lowered ranked(const Call& call, const Amount& count, bool largest) {
  return op_with_outputs(
      2, "TopK", {call[0], count.operand()},
      {integer_attribute("axis", call.integer("axis", -1)), integer_attribute("largest", largest ? 1 : 0)});
}

Lowered cumsum(const Call& call) {
  const bool is_flat = call.flag("flatten") || call.rank() == 0;
  const Expr axis = call.number(static_cast<double>(is_flat ? 0 : call.fixed_axis(1, call.rank())), ElementType::int64);
  const Expr x = call.as(0, call.result().type);
  return op("CumSum", {is_flat ? reshape(x, {-1}) : x, axis},
            {integer_attribute("exclusive", call.integer("exclusive")),
             integer_attribute("reverse", call.integer("reverse"))});
}

// clang-format off
constexpr Table<Converter> kReductionConverters{
    {{"all"}, [](const Call& c) { return reduce_truth(c, "ReduceMin"); }},
    {{"any"}, [](const Call& c) { return reduce_truth(c, "ReduceMax"); }},
    {{"argmax"}, [](const Call& c) { return place_of(c, "ArgMax"); }},
    {{"argmin"}, [](const Call& c) { return place_of(c, "ArgMin"); }},
    {{"argsort"}, [](const Call& c) { return ranked(c, c.size(c.integer("axis", -1)), c.flag("descending")); }},
    {{"cumsum"}, cumsum},
    {{"log_softmax"}, [](const Call& c) -> Lowered { return op("LogSoftmax", {c[0]}, along(c.integer("axis", -1))); }},
    {{"max"}, [](const Call& c) { return reduce(c, "ReduceMax"); }},
    {{"mean"}, [](const Call& c) { return reduce(c, "ReduceMean"); }},
    {{"min"}, [](const Call& c) { return reduce(c, "ReduceMin"); }},
    {{"p_norm"}, p_norm},
    {{"prod"}, [](const Call& c) { return reduce(c, "ReduceProd"); }},
    {{"softmax"}, [](const Call& c) -> Lowered { return softmax(c[0], c.integer("axis", -1)); }},
    {{"sum"}, [](const Call& c) { return reduce(c, "ReduceSum"); }},
    {{"topk"}, [](const Call& c) { return ranked(c, c.amounts(1).at(0), c.flag("largest", true)); }},
};
// clang-format on

}  // namespace

Converters reduction_converters() { return kReductionConverters; }

}  // namespace tercel::paddle
