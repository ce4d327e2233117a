// The activations of torch.nn. They are written with the operators that every runtime and operator set has.

#include <array>

#include "formats/pytorch/modules.h"

namespace tercel {
namespace {

Expr where(const Expr& condition, const Operand& yes, const Operand& no) { return op("Where", {condition, yes, no}); }
Expr magnitude(const Expr& x) { return op("Abs", {x}); }
Expr negative(const Expr& x) { return op("Neg", {x}); }
Expr tanh(const Expr& x) { return op("Tanh", {x}); }
Expr softplus(const Expr& x) { return op("Softplus", {x}); }
Expr leaky_relu(const Expr& x, float slope) { return op("LeakyRelu", {x}, {real_attribute("alpha", slope)}); }

/// Below zero it is `depth` * (exp(x / `width`) - 1).
Expr elu(const Expr& x, float depth, float width) {
  return relu(x) + (op("Exp", {smaller(x, 0.0F) / width}) - 1.0F) * depth;
}

Expr selu(const Part&, const Expr& x) {
  constexpr float kDepth = 1.6732632F;
  constexpr float kGain = 1.050701F;
  return elu(x, kDepth, 1) * kGain;
}

Expr prelu(const Part& m, const Expr& x) {
  const Tensor slopes = m.tensor("weight");
  if (slopes.count() == 1) return leaky_relu(x, slopes.elements<const float>().front());
  return op("PRelu", {x, for_each_channel(x, slopes)});
}

Expr scaled_softplus(const Part& m, const Expr& x) {
  const Expr scaled = x * m.real("beta");
  return where(scaled > m.real("threshold"), x, softplus(scaled) / m.real("beta"));
}

Expr gated_linear_unit(const Part& m, const Expr& x) {
  const Exprs halves = split_evenly(x, m.integer("dim", -4), 2);
  return halves[0] * sigmoid(halves[1]);
}

/// Without one, PyTorch takes a map's channels.
std::int64_t softmax_axis(const Part& m) { return m.integer("dim", -4, 1); }

Expr log_softmax(const Part& m, const Expr& x) {
  const Expr lowered = x - max_along(x, softmax_axis(m));
  return lowered - op("Log", {op("ReduceSum", {op("Exp", {lowered}), softmax_axis(m)})});
}

// clang-format off
constexpr Table<ModuleClass> kTorchActivations{
    {{"CELU"}, [](const Part& m, const Expr& x) { return elu(x, m.real("alpha"), m.real("alpha")); }},
    {{"ELU"}, [](const Part& m, const Expr& x) { return elu(x, m.real("alpha"), 1); }},
    {{"GELU"}, [](const Part& m, const Expr& x) { return m.text("approximate") == "tanh" ? gelu_by_tanh(x) : gelu(x); }},
    {{"GLU"}, gated_linear_unit},
    {{"Hardshrink"}, [](const Part& m, const Expr& x) { return where(magnitude(x) > m.real("lambd"), x, 0.0F); }},
    {{"Hardsigmoid"}, [](const Part&, const Expr& x) { return hard_sigmoid(x); }},
    {{"Hardswish"}, [](const Part&, const Expr& x) { return hard_swish(x); }},
    {{"Hardtanh"}, [](const Part& m, const Expr& x) { return clip(x, m.real("min_val"), m.real("max_val")); }},
    {{"LeakyReLU"}, [](const Part& m, const Expr& x) { return leaky_relu(x, m.real("negative_slope")); }},
    {{"LogSigmoid"}, [](const Part&, const Expr& x) { return negative(softplus(negative(x))); }},
    {{"LogSoftmax"}, log_softmax},
    {{"Mish"}, [](const Part&, const Expr& x) { return x * tanh(softplus(x)); }},
    {{"PReLU"}, prelu},
    {{"ReLU"}, [](const Part&, const Expr& x) { return relu(x); }},
    {{"ReLU6"}, [](const Part&, const Expr& x) { return clip(x, 0, 6); }},
    {{"RReLU"}, [](const Part& m, const Expr& x) { return leaky_relu(x, (m.real("lower") + m.real("upper")) / 2); }},
    {{"SELU"}, selu},
    {{"Sigmoid"}, [](const Part&, const Expr& x) { return sigmoid(x); }},
    {{"SiLU"}, [](const Part&, const Expr& x) { return silu(x); }},
    {{"Softmax", "Softmax2d"}, [](const Part& m, const Expr& x) { return softmax(x, softmax_axis(m)); }},
    {{"Softmin"}, [](const Part& m, const Expr& x) { return softmax(negative(x), softmax_axis(m)); }},
    {{"Softplus"}, scaled_softplus},
    {{"Softshrink"}, [](const Part& m, const Expr& x) { return x - clip(x, -m.real("lambd"), m.real("lambd")); }},
    {{"Softsign"}, [](const Part&, const Expr& x) { return x / (magnitude(x) + 1.0F); }},
    {{"Tanh"}, [](const Part&, const Expr& x) { return tanh(x); }},
    {{"Tanhshrink"}, [](const Part&, const Expr& x) { return x - tanh(x); }},
    {{"Threshold"}, [](const Part& m, const Expr& x) { return where(x > m.real("threshold"), x, m.real("value")); }},
};
// clang-format on

}  // namespace

std::span<const ModuleClass> torch_activations() { return kTorchActivations; }

}  // namespace tercel
