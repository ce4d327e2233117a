#include <array>
#include <cmath>
#include <numbers>

#include "formats/paddle/converters.h"

namespace tercel::paddle {
namespace {

Attribute real_of(const Call& call, const char* name, std::string_view setting, double fallback) {
  return real_attribute(name, static_cast<float>(call.real(setting, fallback)));
}

/// Past the threshold it is the identity.
Expr soft_ramp(const Call& call, double beta, double threshold) {
  const Expr scaled = beta == 1 ? call[0] : call[0] * call.number(beta);
  const Expr soft = op("Softplus", {scaled});
  return where(scaled > call.number(threshold), call[0], beta == 1 ? soft : soft / call.number(beta));
}

Lowered gelu(const Call& call) {
  const Expr x = call[0];
  const Expr cubic = x + x * x * x * call.number(0.044715);
  const Expr gate = call.flag("approximate") ? op("Tanh", {cubic * call.number(std::sqrt(2 / std::numbers::pi))})
                                             : op("Erf", {x / call.number(std::numbers::sqrt2)});
  return x * (gate + call.number(1)) * call.number(0.5);
}

Lowered prelu(const Call& call) {
  if (call.text("mode") == "element") return op("PRelu", {call[0], call[1]});
  const std::int64_t axis = call.channels_last() || call.rank() < 2 ? call.rank() - 1 : 1;
  return op("PRelu", {call[0], placed_on(reshape(call[1], {-1}), axis, call.rank())});
}

Lowered dropout(const Call& call) {
  if (call.text("mode") == "upscale_in_train") return call[0];
  return call[0] * (call.number(1) - (call.has(2) ? call.scalar(2, call.type()) : call.number(call.real("p"))));
}

Lowered clamp(const Call& call, double lowest, double highest) {
  return op("Clip", {call[0], call.number(lowest), call.number(highest)});
}
Lowered elu(const Call& call) { return op("Elu", {call[0]}, {real_of(call, "alpha", "alpha", 1)}); }
Lowered hardsigmoid(const Call& call) {
  return op("HardSigmoid", {call[0]}, {real_of(call, "alpha", "slope", 0.2), real_of(call, "beta", "offset", 0.5)});
}
Lowered hardswish(const Call& call) { return op("HardSwish", {call[0]}); }
Lowered hardtanh(const Call& call) { return clamp(call, call.real("t_min"), call.real("t_max", 24)); }
Lowered leaky_relu(const Call& call) {
  return op("LeakyRelu", {call[0]}, {real_of(call, "alpha", "negative_slope", 0.02)});
}
Lowered logsigmoid(const Call& call) { return op("Neg", {op("Softplus", {op("Neg", {call[0]})})}); }
Lowered mish(const Call& call) { return call[0] * op("Tanh", {soft_ramp(call, 1, call.real("lambda", 20))}); }
Lowered relu6(const Call& call) { return clamp(call, 0, call.real("threshold", 6)); }
Lowered selu(const Call& call) {
  return op("Selu", {call[0]}, {real_of(call, "alpha", "alpha", 1.6732632), real_of(call, "gamma", "scale", 1.050701)});
}
Lowered softplus(const Call& call) { return soft_ramp(call, call.real("beta", 1), call.real("threshold", 20)); }
Lowered swish(const Call& call) {
  return call[0] * sigmoid(call.real("beta", 1) == 1 ? call[0] : call[0] * call.number(call.real("beta")));
}
Lowered tanh_shrink(const Call& call) { return call[0] - op("Tanh", {call[0]}); }
Lowered thresholded_relu(const Call& call) {
  return where(call[0] > call.number(call.real("threshold", 1)), call[0], call.number(call.real("value")));
}

// clang-format off
constexpr Table<Converter> kActivationConverters{
    {{"dropout"}, dropout},
    {{"elu"}, elu},
    {{"gelu"}, gelu},
    {{"hardsigmoid"}, hardsigmoid},
    {{"hardswish"}, hardswish},
    {{"hardtanh"}, hardtanh},
    {{"leaky_relu"}, leaky_relu},
    {{"logsigmoid"}, logsigmoid},
    {{"mish"}, mish},
    {{"prelu"}, prelu},
    {{"relu6"}, relu6},
    {{"selu"}, selu},
    {{"silu", "swish"}, swish},
    {{"softplus"}, softplus},
    {{"tanh_shrink"}, tanh_shrink},
    {{"thresholded_relu"}, thresholded_relu},
};
// clang-format on

}  // namespace

Converters activation_converters() { return kActivationConverters; }

}  // namespace tercel::paddle
