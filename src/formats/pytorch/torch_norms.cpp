// The normalisations of torch.nn.

#include <algorithm>
#include <array>
#include <limits>
#include <numeric>

#include "formats/pytorch/modules.h"

namespace tercel {
namespace {

/// Over these axes, to a mean of 0 and a variance of 1.
Expr standardized(const Expr& x, const Index& axes, float epsilon) {
  const Expr centered = x - mean_along(x, axes);
  return centered / op("Sqrt", {mean_along(centered * centered, axes) + epsilon});
}

/// With the gain and the bias, if the module has them. `lined_up` makes each a constant that broadcasts.
Expr with_affine(const Part& m, Expr x, Expr (*lined_up)(const Expr&, const Tensor&)) {
  if (const std::optional<Tensor> gain = m.find_tensor("weight")) x = x * lined_up(x, *gain);
  if (const std::optional<Tensor> bias = m.find_tensor("bias")) x = x + lined_up(x, *bias);
  return x;
}

Expr on_last_axes(const Expr& x, const Tensor& values) { return x.constant(values); }

Index normalized_axes(const Part& m) {
  Index axes = m.integers("normalized_shape");
  std::iota(axes.begin(), axes.end(), -std::ssize(axes));
  return axes;
}

Expr layer_normalization(const Part& m, const Expr& x) {
  const std::optional<Tensor> bias = m.find_tensor("bias");
  if (bias && bias->rank() == 1) return layer_norm(x, m.tensor("weight"), *bias, m.real("eps"));
  return with_affine(m, standardized(x, normalized_axes(m), m.real("eps")), on_last_axes);
}

Expr rms_norm(const Part& m, const Expr& x) {
  const float epsilon = m.attribute("eps").is_none() ? std::numeric_limits<float>::epsilon() : m.real("eps");
  return with_affine(m, x / op("Sqrt", {mean_along(x * x, normalized_axes(m)) + epsilon}), on_last_axes);
}

Expr instance_norm(const Part& m, const Expr& x) {
  if (m.flag("track_running_stats")) return read_batch_norm(m)(x);
  return with_affine(m, standardized(x, {2, 3}, m.real("eps")), for_each_channel);
}

Expr group_norm(const Part& m, const Expr& x) {
  const Expr groups = standardized(reshape(x, {0, m.integer("num_groups", 1), -1}), {2}, m.real("eps"));
  return with_affine(m, reshape(groups, {op("Shape", {x})}), for_each_channel);
}

/// Divides by a power of the mean square of `size` neighbouring channels.
Expr response_norm(const Part& m, const Expr& x) {
  const std::int64_t size = m.integer("size", 1);
  const Expr squares = padded(reshape(x * x, {0, 1, size_of(x, 1), size_of(x, 2) * size_of(x, 3)}),
                              {{size / 2, 0}, {(size - 1) / 2, 0}});
  const Expr means = reshape(average_pool(squares, {.size = {size, 1}, .strides = {1, 1}}), {op("Shape", {x})});
  return x / op("Pow", {means * m.real("alpha") + m.real("k"), m.real("beta")});
}

Tensor filled(const Shape& shape, float value) {
  Tensor tensor(ElementType::float32, shape);
  std::ranges::fill(tensor.elements<float>(), value);
  return tensor;
}

// clang-format off
constexpr Table<ModuleClass> kTorchNorms{
    {{"BatchNorm1d", "BatchNorm2d", "SyncBatchNorm"}, [](const Part& m, const Expr& x) { return read_batch_norm(m)(x); }},
    {{"GroupNorm"}, group_norm},
    {{"InstanceNorm2d"}, instance_norm},
    {{"LayerNorm"}, layer_normalization},
    {{"LocalResponseNorm"}, response_norm},
    {{"RMSNorm"}, rms_norm},
};
// clang-format on

}  // namespace

BatchNorm read_batch_norm(const Part& norm) {
  const std::optional<Tensor> mean = norm.find_tensor("running_mean");
  if (!mean) norm.refuse("it has no running statistics, so its answer would depend on the other pictures of a batch");
  return {norm.find_tensor("weight").value_or(filled(mean->shape(), 1)),
          norm.find_tensor("bias").value_or(filled(mean->shape(), 0)), *mean, norm.tensor("running_var"),
          norm.real("eps")};
}

Expr channel_layer_norm(const Part& m, const Expr& map) {
  return transpose(layer_normalization(m, transpose(map, {0, 2, 3, 1})), {0, 3, 1, 2});
}

std::span<const ModuleClass> torch_norms() { return kTorchNorms; }

}  // namespace tercel
