#include <algorithm>
#include <array>
#include <cmath>

#include "graph/ops/rules.h"

namespace tercel {
namespace {

using enum ElementType;
using Binary = Number (*)(const Number&, const Number&, ElementType);

/// The element of an input that broadcasting puts at this index of the output.
Number broadcast_at(const Site& site, std::size_t input, const Index& index) {
  const Dims& shape = site.shape(input);
  Index own(index.end() - std::ssize(shape), index.end());
  for (std::size_t axis = 0; axis < own.size(); ++axis) own[axis] = shape[axis] == 1 ? 0 : own[axis];
  return site.at(input, own);
}

void broadcast_all(Site& site) {
  Dims shape = site.shape(0);
  for (std::size_t i = 1; i < site.inputs(); ++i) shape = site.broadcast(shape, site.shape(i));
  site.set(0, shape);
}

void map_values(Site& site, auto function) {
  like_input(site);
  if (site.fact(0).values) site.set_values([&](const Index& index) -> Number { return function(site.at(0, index)); });
}

template <Binary kCombine>
void fold(Site& site) {
  broadcast_all(site);
  site.set_values([&](const Index& index) {
    Number value = broadcast_at(site, 0, index);
    for (std::size_t i = 1; i < site.inputs(); ++i)
      value = kCombine(value, broadcast_at(site, i, index), site.element(0));
    return value;
  });
}

template <Binary kCombine>
void binary(Site& site) {
  site.fact(1);
  fold<kCombine>(site);
}

template <Binary kCompare>
void comparison(Site& site) {
  site.set_element(0, boolean);
  binary<kCompare>(site);
}

Number greater(const Number& a, const Number& b, ElementType type) { return Number::less(b, a, type); }

template <Binary kCompare>
Number negation(const Number& a, const Number& b, ElementType type) {
  return 1 - kCompare(a, b, type).integer();
}

Number power(const Number& base, const Number& exponent, ElementType type) {
  constexpr std::int64_t kHighest = 8;
  const std::int64_t count = exponent.integer().constant().value_or(-1);
  // A runtime's pow is exact on whole numbers, and rounds as it likes otherwise.
  if (count < 0 || count > kHighest || base.integer().is_unknown()) return {};
  return Number(product(Dims(count, base.integer()))).cast(int64, type);
}

/// An exporter's stand-in for infinity is ignored, since no size is known to be below it.
template <bool kIsMinimum>
void extremum(Site& site) {
  broadcast_all(site);
  const auto is_infinite = [&](const Number& value) {
    return value.constant().value_or(0) * (kIsMinimum ? 1 : -1) > static_cast<double>(site.options().int_max);
  };
  site.set_values([&](const Index& index) {
    Number value = broadcast_at(site, 0, index);
    for (std::size_t i = 1; i < site.inputs(); ++i) {
      const Number other = broadcast_at(site, i, index);
      if (is_infinite(other) && !value.constant()) continue;
      const bool replaces = is_infinite(value) && !other.constant();
      value = replaces ? other : (kIsMinimum ? Number::minimum : Number::maximum)(value, other, site.element(0));
    }
    return value;
  });
}

void remainder(Site& site) {
  broadcast_all(site);
  site.set_values([&](const Index& index) -> Number {
    const Dim a = broadcast_at(site, 0, index).integer();
    const Dim b = broadcast_at(site, 1, index).integer();
    return site.flag("fmod") ? a - b * trunc_div(a, b) : mod(a, b);
  });
}

void where(Site& site) {
  site.set_element(0, site.element(1));
  broadcast_all(site);
  site.set_values([&](const Index& index) -> Number {
    const Dim condition = broadcast_at(site, 0, index).integer();
    if (condition.constant()) return broadcast_at(site, condition == 0 ? 2 : 1, index);
    return select(condition, broadcast_at(site, 1, index).integer(), broadcast_at(site, 2, index).integer());
  });
}

void cast_to(Site& site, ElementType target) {
  site.set_element(0, target);
  map_values(site, [&](const Number& value) { return value.cast(site.element(0), target); });
}

/// Where rounding leaves the floor in doubt it becomes a fresh symbol, whose estimate `ceil` may be able to use.
void floor(Site& site) {
  std::size_t position = 0;
  map_values(site, [&](const Number& value) -> Number {
    const std::optional<std::pair<Dim, Dim>> range = value.floor_range();
    ++position;
    if (!range) return value.floor();
    Symbols& symbols = site.engine().symbols();
    const Dim size = symbols.fresh(fmt::format("{}_o0__v{}", site.label(), position - 1));
    symbols.estimates.insert_or_assign(size.to_string(), *range);
    return size;
  });
}

/// Detectors scale a picture by a float and then pad it to a multiple of their stride, which swallows the doubt at all
/// but a few sizes. At those, the expression divides by zero: it has no value, rather than perhaps a wrong one.
void ceil(Site& site) {
  map_values(site, [&](const Number& value) -> Number {
    constexpr std::int64_t kSmallestStride = 16;
    const auto& estimates = site.engine().symbols().estimates;
    const auto [size, stride] = value.quotient().value_or(std::pair(Dim::unknown(), Dim(1)));
    const auto estimate = estimates.find(size.name().value_or(""));
    if (estimate == estimates.end() || stride.constant().value_or(0) < kSmallestStride) return value.ceil();
    const Dim least = ceil_div(estimate->second.first, stride);
    const Dim most = ceil_div(estimate->second.second, stride);
    const Dim guarded = floor_div(most, max(1 + least - most, 0));
    return guarded.is_unknown() ? value.ceil() : guarded;
  });
}

void clip(Site& site) {
  if (site.opset() < 11) return like_input(site);
  map_values(site, [&](Number value) {
    if (site.has(1)) value = Number::maximum(value, site.scalar(1), site.element(0));
    return site.has(2) ? Number::minimum(value, site.scalar(2), site.element(0)) : value;
  });
}

Number negated(const Site& site, const Number& value) { return Number::subtract(Dim(0), value, site.element(0)); }

void square_root(Site& site) {
  map_values(site, [&](const Number& value) {
    return value.constant() ? Number::real(std::sqrt(*value.constant())).cast(float64, site.element(0)) : Number();
  });
}

void round(Site& site) {
  map_values(site, [](const Number& value) {
    return value.constant() ? Number::real(std::nearbyint(*value.constant())) : value.integer();
  });
}

void to_boolean(Site& site) {
  site.set_element(0, boolean);
  like_input(site);
}

void dropout(Site& site) {
  if (site.opset() >= 10) site.set_element(1, boolean);
  like_input(site);
  site.set(1, site.shape(0));
}

void dynamic_quantize(Site& site) {
  site.set_element(0, uint8);
  site.out(1).type = Type::tensor(float32, Dims{});
  site.out(2).type = Type::tensor(uint8, Dims{});
  like_input(site);
}

void typed_like_input(Site& site) {
  site.set_element(0, site.element_attribute(site.node().op_type == "BitCast" ? "to" : "dtype", site.element(0)));
  like_input(site);
}

constexpr Table<Rule> kElementwiseRules{
    {{"Acos",
      "Acosh",
      "Asin",
      "Asinh",
      "Atan",
      "Atanh",
      "BitwiseNot",
      "Celu",
      "Cos",
      "Cosh",
      "CumProd",
      "Elu",
      "Erf",
      "Exp",
      "Expm1",
      "Gelu",
      "HardSigmoid",
      "HardSwish",
      "Hardmax",
      "LeakyRelu",
      "Log",
      "Log1p",
      "LogCumSumExp",
      "LogSoftmax",
      "Mish",
      "ReverseSequence",
      "Selu",
      "Shrink",
      "Sigmoid",
      "Sign",
      "Sin",
      "Sinh",
      "Softmax",
      "Softplus",
      "Softsign",
      "Swish",
      "Tan",
      "Tanh",
      "ThresholdedRelu",
      "Trilu"},
     like_input},
    {{"Identity", "MemcpyFromHost", "MemcpyToHost"}, [](Site& site) { site.out() = site.fact(0); }},
    {{"IsInf", "IsNaN", "RegexFullMatch"}, to_boolean},
    {{"Bernoulli", "BitCast", "EyeLike", "RandomNormalLike", "RandomUniformLike"}, typed_like_input},
    {{"Cast"},
     [](Site& site) { cast_to(site, site.element_attribute("to", static_cast<ElementType>(site.positive("to")))); }},
    {{"CastLike"}, [](Site& site) { cast_to(site, site.element(1)); }},
    {{"Floor"}, floor},
    {{"Ceil"}, ceil},
    {{"Round"}, round},
    {{"Sqrt"}, square_root},
    {{"Clip"}, clip},
    {{"Neg"}, [](Site& site) { map_values(site, [&](const Number& x) { return negated(site, x); }); }},
    {{"Not"}, [](Site& site) { map_values(site, [](const Number& x) { return 1 - x.integer(); }); }},
    {{"Abs"},
     [](Site& site) {
       map_values(site, [&](const Number& x) { return Number::maximum(x, negated(site, x), site.element(0)); });
     }},
    {{"Relu"},
     [](Site& site) {
       map_values(site, [&](const Number& x) { return Number::maximum(x, Dim(0), site.element(0)); });
     }},
    {{"Reciprocal"},
     [](Site& site) { map_values(site, [&](const Number& x) { return Number::divide(Dim(1), x, site.element(0)); }); }},
    {{"Add"}, binary<Number::add>},
    {{"Sub"}, binary<Number::subtract>},
    {{"Mul"}, binary<Number::multiply>},
    {{"Div"}, binary<Number::divide>},
    {{"Pow"}, binary<power>},
    {{"Mod"}, remainder},
    {{"Sum"}, fold<Number::add>},
    {{"Min"}, extremum<true>},
    {{"Max"}, extremum<false>},
    {{"And"}, binary<Number::minimum>},
    {{"Or"}, binary<Number::maximum>},
    {{"Xor"}, binary<negation<Number::equal>>},
    {{"Equal"}, comparison<Number::equal>},
    {{"Less"}, comparison<Number::less>},
    {{"Greater"}, comparison<greater>},
    {{"LessOrEqual"}, comparison<negation<greater>>},
    {{"GreaterOrEqual"}, comparison<negation<Number::less>>},
    {{"BitShift", "BitwiseAnd", "BitwiseOr", "BitwiseXor", "Mean", "PRelu", "StringConcat"}, broadcast_all},
    {{"GeGLU", "SwiGLU"}, [](Site& site) { site.set(0, site.equal(site.shape(0), site.shape(1), "its inputs")); }},
    {{"Where"}, where},
    {{"Dropout"}, dropout},
    {{"QuantizeLinear"}, quantize_linear},
    {{"DequantizeLinear"}, dequantize_linear},
    {{"DynamicQuantizeLinear"}, dynamic_quantize},
};

}  // namespace

void quantize_linear(Site& site) {
  site.set_element(0, site.has(2) ? site.element(2) : site.element_attribute("output_dtype", uint8));
  like_input(site);
}

void dequantize_linear(Site& site) {
  site.set_element(0, site.element_attribute("output_dtype", site.element(1)));
  like_input(site);
}

std::span<const Rule> elementwise_rules() { return kElementwiseRules; }

}  // namespace tercel
