#include <array>
#include <cmath>
#include <numeric>

#include "formats/paddle/converters.h"

namespace tercel::paddle {
namespace {

/// ONNX has these under the same name, with a capital.
Lowered same_name(const Call& call) {
  std::string name = call.operation().name;
  if (name.ends_with('_')) name.pop_back();
  name.front() = static_cast<char>(name.front() - 'a' + 'A');
  return op(name, {call[0]});
}

/// A legacy operator lines its smaller operand up from `axis`, and not from the end.
Operands aligned(const Call& call, ElementType type) {
  Operands operands;
  const std::int64_t axis = call.integer("axis", -1);
  for (const std::size_t index : {0, 1}) {
    const std::int64_t spare = call.rank(1 - index) - call.rank(index);
    Expr operand = call.as(index, type);
    for (std::int64_t i = axis; axis >= 0 && i < spare; ++i) operand = unsqueeze(operand, -1);
    operands.emplace_back(operand);
  }
  return operands;
}

Operands aligned(const Call& call) { return aligned(call, call.result().type); }
bool is_logic(const Call& call) { return call.result().type == ElementType::boolean; }

/// In the wider of the two types.
Expr compare(const Call& call, const char* op_type) {
  const auto width = [&](std::size_t index) {
    return std::pair(is_real(call.type(index)), element_size(call.type(index)));
  };
  const ElementType type = call.type(width(1) > width(0) ? 1 : 0);
  return op(op_type, aligned(call, type == ElementType::boolean ? ElementType::int32 : type));
}

/// Takes the divisor's sign, as Python's does.
Expr modulo(const Call& call, const Operand& a, const Operand& b) {
  if (!is_real(call.result().type)) return op("Mod", {a, b});
  return a - op("Floor", {a / b}) * b;
}

Lowered floor_divide(const Call& call) {
  const Operands pair = aligned(call);
  if (is_real(call.result().type)) return op("Floor", {pair[0] / pair[1]});
  return (pair[0] - modulo(call, pair[0], pair[1])) / pair[1];
}

Lowered remainder(const Call& call) {
  const Operands pair = aligned(call);
  return modulo(call, pair[0], pair[1]);
}

/// This set of operators has no bitwise ones, so integers are taken apart. The highest bit counts as negative.
Lowered bitwise(const Call& call, bool is_and) {
  const Operands pair = aligned(call);
  if (is_logic(call)) return op(is_and ? "And" : "Or", pair);
  Expr a = cast(call.expr(pair[0]), ElementType::int64);
  Expr b = cast(call.expr(pair[1]), ElementType::int64);
  const Expr two = call.number(2, ElementType::int64);
  Expr sum = call.number(0, ElementType::int64);
  for (std::size_t bit = 0, bits = 8 * element_size(call.result().type); bit < bits; ++bit) {
    const Expr low_a = op("Mod", {a, two});
    const Expr low_b = op("Mod", {b, two});
    const double weight = std::ldexp(bit + 1 == bits ? -1 : 1, static_cast<int>(bit));
    sum = sum + (is_and ? low_a * low_b : low_a + low_b - low_a * low_b) * call.number(weight, ElementType::int64);
    a = (a - low_a) / two;
    b = (b - low_b) / two;
  }
  return cast(sum, call.result().type);
}

Lowered bitwise_not(const Call& call) { return is_logic(call) ? op("Not", {call[0]}) : call.number(-1) - call[0]; }

Lowered scale(const Call& call) {
  const std::optional<Setting>& factor = call.held(1).known;
  const auto scaled = [&](const Expr& x) {
    return factor && factor->reals == std::vector{1.0} ? x : x * call.scalar(1, call.type());
  };
  const auto shifted = [&](const Expr& x) { return call.real("bias") == 0 ? x : x + call.number(call.real("bias")); };
  return call.flag("bias_after_scale", true) ? shifted(scaled(call[0])) : scaled(shifted(call[0]));
}

Lowered round(const Call& call) {
  if (!is_real(call.type())) return call[0];
  if (call.scope().is_legacy) {  // Halves go away from zero.
    const Expr nearest = op("Round", {call[0]});
    const Expr is_half = op("Equal", {op("Abs", {nearest - call[0]}), call.number(0.5)});
    return where(is_half, call[0] + op("Sign", {call[0]}) * call.number(0.5), nearest);
  }
  if (call.integer("decimals") == 0) return op("Round", {call[0]});
  const Expr power = call.number(std::pow(10.0, std::abs(call.integer("decimals"))));
  return call.integer("decimals") > 0 ? op("Round", {call[0] * power}) / power : op("Round", {call[0] / power}) * power;
}

Lowered add_n(const Call& call) {
  const Exprs terms = call.all(0);
  return std::accumulate(terms.begin() + 1, terms.end(), terms.front(),
                         [](const Expr& a, const Expr& b) { return a + b; });
}

/// Runtimes have no Where for truth values.
Lowered select(const Call& call) {
  if (!is_logic(call)) return where(call[0], call[1], call[2]);
  return op("Or", {op("And", {call[0], call[1]}), op("And", {op("Not", {call[0]}), call[2]})});
}

Lowered clip(const Call& call) {
  return op("Clip", {call[0], call.scalar(1, call.type()), call.scalar(2, call.type())});
}
Lowered power(const Call& call) {
  return op("Pow", {call[0], call.has(1) ? call.scalar(1, call.type()) : call.number(call.real("y"))});
}

// clang-format off
constexpr Table<Converter> kArithmeticConverters{
    {{"abs", "acos", "acosh", "asin", "asinh", "atan", "atanh", "ceil", "cos", "cosh", "erf", "exp", "floor", "log", "reciprocal", "relu", "sigmoid", "sign", "sin", "sinh", "softsign", "sqrt", "tan", "tanh"}, same_name},
    {{"add"}, [](const Call& c) -> Lowered { return op(is_logic(c) ? "Or" : "Add", aligned(c)); }},
    {{"add_n"}, add_n},
    {{"bitwise_and"}, [](const Call& c) { return bitwise(c, true); }},
    {{"bitwise_not"}, bitwise_not},
    {{"bitwise_or"}, [](const Call& c) { return bitwise(c, false); }},
    {{"clip"}, clip},
    {{"divide"}, [](const Call& c) -> Lowered { return op("Div", aligned(c)); }},
    {{"elementwise_pow"}, [](const Call& c) -> Lowered { return op("Pow", aligned(c)); }},
    {{"equal"}, [](const Call& c) -> Lowered { return compare(c, "Equal"); }},
    {{"floor_divide"}, floor_divide},
    {{"greater_equal"}, [](const Call& c) -> Lowered { return compare(c, "GreaterOrEqual"); }},
    {{"greater_than"}, [](const Call& c) -> Lowered { return compare(c, "Greater"); }},
    {{"isnan"}, [](const Call& c) -> Lowered { return op("IsNaN", {c[0]}); }},
    {{"less_equal"}, [](const Call& c) -> Lowered { return compare(c, "LessOrEqual"); }},
    {{"less_than"}, [](const Call& c) -> Lowered { return compare(c, "Less"); }},
    {{"logical_and"}, [](const Call& c) -> Lowered { return op("And", aligned(c)); }},
    {{"logical_not"}, [](const Call& c) -> Lowered { return op("Not", {c.as(0, ElementType::boolean)}); }},
    {{"logical_or"}, [](const Call& c) -> Lowered { return op("Or", aligned(c)); }},
    {{"logical_xor"}, [](const Call& c) -> Lowered { return op("Xor", aligned(c)); }},
    {{"maximum"}, [](const Call& c) -> Lowered { return op("Max", aligned(c)); }},
    {{"minimum"}, [](const Call& c) -> Lowered { return op("Min", aligned(c)); }},
    {{"multiply"}, [](const Call& c) -> Lowered { return op(is_logic(c) ? "And" : "Mul", aligned(c)); }},
    {{"not_equal"}, [](const Call& c) -> Lowered { return op("Not", {compare(c, "Equal")}); }},
    {{"pow"}, power},
    {{"remainder"}, remainder},
    {{"round"}, round},
    {{"rsqrt"}, [](const Call& c) -> Lowered { return op("Reciprocal", {op("Sqrt", {c[0]})}); }},
    {{"scale"}, scale},
    {{"square"}, [](const Call& c) -> Lowered { return c[0] * c[0]; }},
    {{"subtract"}, [](const Call& c) -> Lowered { return op("Sub", aligned(c)); }},
    {{"where"}, select},
};
// clang-format on

}  // namespace

Converters arithmetic_converters() { return kArithmeticConverters; }

}  // namespace tercel::paddle
