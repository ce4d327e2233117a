#include <fmt/format.h>

#include <map>

#include "formats/mnn/call.h"

// UnaryOp and BinaryOp, whose first parameter says what they compute.

namespace tercel::mnn {

Variables unary(const Call& call) {
  enum : std::uint8_t { square = 4, inverse_root = 6, silu = 34 };
  static const std::map<std::int64_t, const char*> standard{
      {0, "Abs"},  {1, "Neg"},      {2, "Floor"}, {3, "Ceil"},      {5, "Sqrt"},        {7, "Exp"},
      {8, "Log"},  {9, "Sin"},      {10, "Cos"},  {14, "Atan"},     {15, "Reciprocal"}, {22, "Sign"},
      {25, "Erf"}, {29, "Sigmoid"}, {30, "Tanh"}, {31, "HardSwish"}};
  const Expr& x = call[0];
  const std::int64_t code = call.number(0);
  if (code == square) return call.gives(x * x);
  if (code == inverse_root) return call.gives(1.0F / op("Sqrt", {x}));
  if (code == silu) return call.gives(x * sigmoid(x));
  if (!standard.contains(code)) refuse(fmt::format("with operation {}", code));
  return call.gives(op(standard.at(code), {x}));
}

Variables binary(const Call& call) {
  enum : std::uint8_t { floor_divide = 13, floor_remainder = 17, remainder = 19 };
  constexpr int kFusesRelu = 2;
  static const std::map<std::int64_t, const char*> standard{{0, "Add"}, {1, "Sub"}, {2, "Mul"}, {3, "Div"},
                                                            {6, "Pow"}, {7, "Div"}, {8, "Min"}, {9, "Max"}};
  static const std::map<std::int64_t, const char*> comparisons{
      {10, "Greater"}, {11, "GreaterOrEqual"}, {12, "Less"}, {15, "Equal"}, {16, "LessOrEqual"}};
  const bool is_float = call.input(0).is_float || call.input(1).is_float;
  const auto side = [&](std::size_t i) { return is_float && !call.input(i).is_float ? to_float(call[i]) : call[i]; };
  const Expr a = side(0);
  const Expr b = side(1);
  const std::int64_t code = call.number(0);
  if (comparisons.contains(code)) return {{cast(op(comparisons.at(code), {a, b}), ElementType::int64), false}};

  const auto compute = [&] {
    if (standard.contains(code)) return op(standard.at(code), {a, b});
    if (code == remainder) return op("Mod", {a, b}, {integer_attribute("fmod", is_float ? 1 : 0)});
    if (code != floor_divide && code != floor_remainder) refuse(fmt::format("with operation {}", code));
    const Expr quotient = is_float ? op("Floor", {a / b}) : (a - op("Mod", {a, b})) / b;
    return code == floor_divide ? quotient : a - quotient * b;
  };
  const Expr result = compute();
  return {{call.number(kFusesRelu) == 1 ? relu(result) : result, is_float}};
}

}  // namespace tercel::mnn
