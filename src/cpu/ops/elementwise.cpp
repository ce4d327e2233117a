#include <cmath>
#include <numbers>

#include "cpu/ops/operators.h"
#include "cpu/ops/strided.h"

namespace tercel::cpu {
namespace {

using enum ElementType;

/// Applies a function of any number to the first input.
Tensors each(const Operands& in, auto function) {
  const Tensor x = in.widened(in[0]);
  return with_wide_type(x.type(), [&]<class T>(T) -> Tensors {
    constexpr bool kIsTest = std::is_same_v<decltype(function(T())), bool>;
    const Tensor y = in.make(kIsTest ? boolean : x.type(), x.shape());
    const std::span to = y.elements<std::conditional_t<kIsTest, std::uint8_t, T>>();
    std::ranges::transform(x.elements<const T>(), to.begin(), function);
    return {kIsTest ? y : in.cast(y, in[0].type())};
  });
}

/// Applies a function of floats, whose result is rounded to the input's type.
Tensors each_real(const Operands& in, auto function) {
  const Tensor x = in[0].type() == float32 ? in[0] : in.cast(in[0], float64);
  const Tensor y = in.make(x.type(), x.shape());
  const auto apply = [&]<class T>(T) {
    std::ranges::transform(x.elements<const T>(), y.elements<T>().begin(), function);
  };
  x.type() == float32 ? apply(float{}) : apply(double{});
  return {in.cast(y, in[0].type())};
}

template <auto kFunction>
Tensors unary(const Operands& in) {
  return each(in, kFunction);
}

template <auto kFunction>
Tensors real(const Operands& in) {
  return each_real(in, kFunction);
}

/// Combines two tensors of one type.
Tensor combined(const Operands& in, const Tensor& left, const Tensor& right, auto function) {
  const Tensor a = in.widened(left);
  const Tensor b = in.widened(right);
  const Shape shape = broadcast_shape(a.shape(), b.shape());
  return with_wide_type(a.type(), [&]<class T>(T) {
    constexpr bool kIsTest = std::is_same_v<decltype(function(T(), T())), bool>;
    const Tensor y = in.make(kIsTest ? boolean : a.type(), shape);
    auto* to = y.elements<std::conditional_t<kIsTest, std::uint8_t, T>>().data();
    for_each_element<2>(shape, {broadcast_strides(a.shape(), shape), broadcast_strides(b.shape(), shape)},
                        [&, p = a.elements<const T>().data(), q = b.elements<const T>().data()](const Offsets<2>& at) {
                          *to++ = function(p[at[0]], q[at[1]]);
                        });
    return kIsTest ? y : in.cast(y, left.type());
  });
}

/// Combines all inputs, from the left.
template <auto kFunction>
Tensors folded(const Operands& in) {
  Tensor result = in[0];
  for (std::size_t i = 1; i < in.count(); ++i) {
    require(in[i].type() == result.type(), "its inputs differ in type");
    result = combined(in, result, in[i], kFunction);
  }
  return {result};
}

constexpr auto kNegate = []<class T>(T x) { return kTimes(x, T{-1}); };

constexpr auto kDivide = []<class T>(T a, T b) {
  if constexpr (std::is_integral_v<T>) {
    require(b != 0, "it divides an integer by zero");
    if (b == -1) return kNegate(a);
  }
  return a / b;
};

Tensors modulo(const Operands& in) {
  const bool follows_divisor = in.node.integer("fmod", 0) == 0;
  return {combined(in, in[0], in.like_first(1), [=]<class T>(T a, T b) {
    T rest{};
    if constexpr (std::is_integral_v<T>) {
      require(b != 0, "it divides an integer by zero");
      rest = b == -1 ? 0 : a % b;
    } else {
      rest = std::fmod(a, b);
    }
    return follows_divisor && rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
  })};
}

Tensors power(const Operands& in) {
  const ElementType type = in[0].type() == float32 ? float32 : float64;
  const auto raised = []<class T>(T base, T exponent) {
    if constexpr (std::is_floating_point_v<T>) {
      if (exponent == 2) return base * base;
      return exponent == 3 ? base * base * base : std::pow(base, exponent);
    }
    return base;  // Never reached: both are floats by now.
  };
  return {in.cast(combined(in, in.cast(in[0], type), in.cast(in[1], type), raised), in[0].type())};
}

constexpr auto kLarger = []<class T>(T a, T b) { return a < b || std::isnan(b) ? b : a; };
constexpr auto kSmaller = []<class T>(T a, T b) { return b < a || std::isnan(b) ? b : a; };

Tensors clip(const Operands& in) {
  const Tensor raised = in.has(1) ? combined(in, in[0], in.like_first(1), kLarger) : in[0];
  return {in.has(2) ? combined(in, raised, in.like_first(2), kSmaller) : raised};
}

Tensors mean(const Operands& in) {
  const Tensors sum = folded<kPlus>(in);
  return each_real(in.with(sum), [count = in.count()]<class T>(T x) { return x / static_cast<T>(count); });
}

Tensors where(const Operands& in) {
  require(in[0].type() == boolean && in[1].type() == in[2].type(), "its inputs have the wrong types");
  const Shape shape = broadcast_shape(in[0].shape(), broadcast_shape(in[1].shape(), in[2].shape()));
  const Tensor y = in.make(in[1].type(), shape);
  const auto strides = [&](std::size_t input) { return broadcast_strides(in[input].shape(), shape); };
  with_type(y.type(), [&]<class T>(T) {
    const std::span tests = in[0].elements<const std::uint8_t>();
    const std::array choices{in[1].elements<const T>(), in[2].elements<const T>()};
    for_each_element<3>(shape, {strides(0), strides(1), strides(2)},
                        [&, to = y.elements<T>().data()](const Offsets<3>& at) mutable {
                          *to++ = tests[at[0]] != 0 ? choices[0][at[1]] : choices[1][at[2]];
                        });
  });
  return {y};
}

constexpr auto kCelu = [](auto x, auto alpha) { return x > 0 ? x : alpha * std::expm1(x / alpha); };
constexpr auto kElu = [](auto x, auto alpha) { return x > 0 ? x : alpha * std::expm1(x); };
constexpr auto kSign = []<class T>(T x) { return std::isnan(x) ? x : static_cast<T>((x > 0) - (x < 0)); };
constexpr auto kThresholded = []<class T>(T x, T alpha) { return x > alpha ? x : T{}; };
constexpr auto kSigmoid = [](auto x) { return 1 / (1 + std::exp(-x)); };
constexpr auto kSoftplus = [](auto x) { return x > 0 ? x + std::log1p(std::exp(-x)) : std::log1p(std::exp(x)); };

template <class T>
T hard_sigmoid(T x, T slope, T offset) {
  return std::clamp<T>(x * slope + offset, 0, 1);
}

Tensors gelu(const Operands& in) {
  using std::numbers::pi, std::numbers::sqrt2;
  if (in.node.text("approximate", "none") != "tanh")
    return each_real(in, [](double x) { return x / 2 * std::erfc(-x / sqrt2); });
  return each_real(in,
                   [](double x) { return x / 2 * (1 + std::tanh(std::sqrt(2 / pi) * (x + 0.044715 * x * x * x))); });
}

/// Applies `function(x, alpha)`, with the attribute `alpha`, whose default is in hundredths.
template <int kHundredths, auto kFunction>
Tensors with_alpha(const Operands& in) {
  return each_real(in,
                   [alpha = in.real("alpha", kHundredths / 100.0F)]<class T>(T x) { return kFunction(x, T{alpha}); });
}

Tensors selu(const Operands& in) {
  const float alpha = in.real("alpha", 1.67326319F);
  const float gamma = in.real("gamma", 1.05070102F);
  return each_real(in, [=](auto x) { return gamma * (x > 0 ? x : alpha * std::expm1(x)); });
}

Tensors hard_sigmoid(const Operands& in) {
  const float slope = in.real("alpha", 0.2F);
  const float offset = in.real("beta", 0.5F);
  return each_real(in, [=]<class T>(T x) { return hard_sigmoid<T>(x, slope, offset); });
}

Tensors is_infinite(const Operands& in) {
  const bool positive = in.node.integer("detect_positive", 1) != 0;
  const bool negative = in.node.integer("detect_negative", 1) != 0;
  return each(in, [=](auto x) { return std::isinf(x) && (x > 0 ? positive : negative); });
}

Tensors cast(const Operands& in) {
  const Extent code = in.node.integer("to", 0);
  require(std::in_range<std::uint8_t>(code), "there is no element type {}", code);
  return {in.cast(in[0], static_cast<ElementType>(code))};
}

constexpr Table<Operator> kElementwiseOperators{
    {"Abs", unary<[](auto x) { return x < 0 ? kNegate(x) : x; }>},
    {"Acos", real<[](auto x) { return std::acos(x); }>},
    {"Add", folded<kPlus>},
    {"And", folded<[](auto a, auto b) { return a != 0 && b != 0; }>},
    {"Asin", real<[](auto x) { return std::asin(x); }>},
    {"Atan", real<[](auto x) { return std::atan(x); }>},
    {"Cast", cast},
    {"CastLike", [](const Operands& in) -> Tensors { return {in.cast(in[0], in[1].type())}; }},
    {"Ceil", real<[](auto x) { return std::ceil(x); }>},
    {"Celu", with_alpha<100, kCelu>},
    {"Clip", clip},
    {"Cos", real<[](auto x) { return std::cos(x); }>},
    {"Div", folded<kDivide>},
    {"Elu", with_alpha<100, kElu>},
    {"Equal", folded<std::equal_to<>{}>},
    {"Erf", real<[](auto x) { return std::erf(x); }>},
    {"Exp", real<[](auto x) { return std::exp(x); }>},
    {"Floor", real<[](auto x) { return std::floor(x); }>},
    {"Gelu", gelu},
    {"Greater", folded<std::greater<>{}>},
    {"GreaterOrEqual", folded<std::greater_equal<>{}>},
    {"HardSigmoid", hard_sigmoid},
    {"HardSwish", real<[]<class T>(T x) { return x * hard_sigmoid(x, T{1} / 6, T{1} / 2); }>},
    {"IsInf", is_infinite},
    {"IsNaN", unary<[](auto x) { return std::isnan(x); }>},
    {"LeakyRelu", with_alpha<1, [](auto x, auto alpha) { return x < 0 ? alpha * x : x; }>},
    {"Less", folded<std::less<>{}>},
    {"LessOrEqual", folded<std::less_equal<>{}>},
    {"Log", real<[](auto x) { return std::log(x); }>},
    {"Max", folded<kLarger>},
    {"Mean", mean},
    {"Min", folded<kSmaller>},
    {"Mish", real<[](auto x) { return x * std::tanh(kSoftplus(x)); }>},
    {"Mod", modulo},
    {"Mul", folded<kTimes>},
    {"Neg", unary<kNegate>},
    {"Not", unary<[](auto x) { return x == 0; }>},
    {"Or", folded<[](auto a, auto b) { return a != 0 || b != 0; }>},
    {"Pow", power},
    {"PRelu", folded<[](auto x, auto slope) { return x < 0 ? kTimes(x, slope) : x; }>},
    {"Reciprocal", real<[](auto x) { return 1 / x; }>},
    {"Relu", unary<[]<class T>(T x) { return x < 0 ? T{} : x; }>},
    {"Round", real<[](auto x) { return std::nearbyint(x); }>},
    {"Selu", selu},
    {"Sigmoid", real<kSigmoid>},
    {"Sign", unary<kSign>},
    {"Sin", real<[](auto x) { return std::sin(x); }>},
    {"Softplus", real<kSoftplus>},
    {"Softsign", real<[](auto x) { return x / (1 + std::abs(x)); }>},
    {"Sqrt", real<[](auto x) { return std::sqrt(x); }>},
    {"Sub", folded<kWrapping<std::minus<>>>},
    {"Sum", folded<kPlus>},
    {"Swish", with_alpha<100, [](auto x, auto alpha) { return x * kSigmoid(alpha * x); }>},
    {"Tan", real<[](auto x) { return std::tan(x); }>},
    {"Tanh", real<[](auto x) { return std::tanh(x); }>},
    {"ThresholdedRelu", with_alpha<100, kThresholded>},
    {"Where", where},
    {"Xor", folded<[](auto a, auto b) { return (a != 0) != (b != 0); }>},
};

}  // namespace

std::span<const Operator> elementwise_operators() { return kElementwiseOperators; }

}  // namespace tercel::cpu
