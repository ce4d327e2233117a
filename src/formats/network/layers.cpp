#include "formats/network/layers.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "base/error.h"

namespace tercel {
namespace {

Tensor zeros(Shape shape) {
  Tensor tensor(ElementType::float32, std::move(shape));
  std::ranges::fill(tensor.elements<float>(), 0);
  return tensor;
}

const Shape& shape_of_rank(const Tensor& weights, std::size_t rank) {
  if (weights.rank() != rank || weights.count() == 0) {
    fail(ErrorKind::model, "its weights have the shape {}, where {} axes are needed", to_string(weights.shape()), rank);
  }
  return weights.shape();
}

std::span<float> per_channel(const Tensor& tensor, std::int64_t channels) {
  return tensor.reshaped({channels}).elements<float>();
}

Index on_both_sides(Index padding) {
  const Index starts = padding;
  padding.insert(padding.end(), starts.begin(), starts.end());
  return padding;
}

Tensor transposed(const Tensor& matrix) {
  constexpr std::int64_t kTile = 32;  // Keeps both sides in the cache.
  const std::int64_t rows = shape_of_rank(matrix, 2)[0];
  const std::int64_t columns = matrix.shape()[1];
  Tensor result(ElementType::float32, {columns, rows});
  const std::span<const float> from = matrix.elements<const float>();
  const std::span<float> to = result.elements<float>();
  for (std::int64_t first = 0; first < rows; first += kTile) {
    for (std::int64_t column = 0; column < columns; ++column) {
      for (std::int64_t row = first; row < std::min(first + kTile, rows); ++row)
        to[column * rows + row] = from[row * columns + column];
    }
  }
  return result;
}

}  // namespace

Expr BatchNorm::operator()(const Expr& x) const {
  return op("BatchNormalization", {x, x.constant(gain), x.constant(bias), x.constant(mean), x.constant(variance)},
            {real_attribute("epsilon", epsilon)});
}

Convolution Convolution::identity(std::int64_t channels, std::int64_t groups) {
  const std::int64_t in_group = channels / groups;
  Convolution unit{.weights = zeros({channels, in_group, 1, 1}), .groups = groups};
  for (std::int64_t c = 0; in_group > 0 && c < channels; ++c) unit.weights[c].elements<float>()[c % in_group] = 1;
  return unit;
}

void Convolution::fold(const BatchNorm& norm) {
  const std::int64_t channels = shape_of_rank(weights, 4)[0];
  if (!bias) bias = zeros({channels});
  const std::span<float> offsets = per_channel(*bias, channels);
  const std::span<const float> gains = per_channel(norm.gain, channels);
  const std::span<const float> shifts = per_channel(norm.bias, channels);
  const std::span<const float> means = per_channel(norm.mean, channels);
  const std::span<const float> variances = per_channel(norm.variance, channels);
  const std::size_t each = weights.count() / channels;
  for (std::int64_t c = 0; c < channels; ++c) {
    const float deviation = std::sqrt(variances[c] + norm.epsilon);
    const float scale = gains[c] / deviation;
    for (float& weight : weights.elements<float>().subspan(c * each, each)) weight *= scale;
    offsets[c] = offsets[c] * scale + (shifts[c] - gains[c] * means[c] / deviation);
  }
}

void Convolution::project(const Tensor& matrix) {
  Shape shape = shape_of_rank(weights, 4);
  const std::int64_t channels = std::exchange(shape[0], shape_of_rank(matrix, 2)[0]);
  if (groups != 1 || matrix.shape()[1] != channels)
    fail(ErrorKind::model, "its {} channels do not fit vectors of the shape {}", channels, to_string(matrix.shape()));
  const Tensor old_weights = std::exchange(weights, zeros(shape));
  const Tensor old_bias = std::exchange(bias, zeros({shape[0]})).value_or(zeros({channels}));
  for (std::int64_t output = 0; output < shape[0]; ++output) {
    const std::span<float> sums = weights[output].elements<float>();
    for (std::int64_t channel = 0; const float factor : matrix[output].elements<const float>()) {
      std::ranges::transform(sums, old_weights[channel].elements<const float>(), sums.begin(),
                             [factor](float sum, float weight) { return sum + factor * weight; });
      bias->elements<float>()[output] += factor * per_channel(old_bias, channels)[channel++];
    }
  }
}

void Convolution::absorb(const Convolution& parallel) {
  const Shape& large = shape_of_rank(weights, 4);
  const Shape& small = shape_of_rank(parallel.weights, 4);
  const auto is_centered = [&](std::size_t axis) {
    const std::int64_t spare = large[axis + 2] - small[axis + 2];
    const bool same_spacing = small[axis + 2] == 1 || dilations[axis] == parallel.dilations[axis];
    return spare >= 0 && spare % 2 == 0 && same_spacing &&
           spare / 2 * dilations[axis] == padding[axis] - parallel.padding[axis];
  };
  if (large[0] != small[0] || large[1] != small[1] || groups != parallel.groups || strides != parallel.strides ||
      margins || parallel.margins || !is_centered(0) || !is_centered(1)) {
    fail(ErrorKind::model, "its branches of shapes {} and {} cannot be added", to_string(large), to_string(small));
  }

  const float* from = parallel.weights.elements<const float>().data();
  for (std::int64_t kernel = 0; kernel < large[0] * large[1]; ++kernel) {
    for (std::int64_t y = 0; y < small[2]; ++y) {
      const std::int64_t row = kernel * large[2] + (large[2] - small[2]) / 2 + y;
      for (float& weight : weights.elements<float>().subspan(row * large[3] + (large[3] - small[3]) / 2, small[3]))
        weight += *from++;
    }
  }
  if (!parallel.bias) return;
  if (!bias) bias = zeros({large[0]});
  const std::span<float> offsets = per_channel(*bias, large[0]);
  std::ranges::transform(offsets, per_channel(*parallel.bias, large[0]), offsets.begin(), std::plus());
}

Expr Convolution::operator()(const Expr& x) const {
  const Shape& shape = shape_of_rank(weights, 4);
  Operands inputs{margins ? padded(x, *margins) : x, x.constant(weights)};
  if (bias) inputs.emplace_back(x.constant(bias->reshaped({shape[0]})));
  return op("Conv", inputs,
            {integers_attribute("kernel_shape", {shape[2], shape[3]}), integers_attribute("strides", strides),
             pads_as_tensorflow ? string_attribute("auto_pad", "SAME_UPPER")
                                : integers_attribute("pads", on_both_sides(padding)),
             integers_attribute("dilations", dilations), integer_attribute("group", groups)});
}

Linear::Linear(GraphBuilder& builder, const Tensor& weights, const std::optional<Tensor>& bias)
    : weights_(builder, builder.constant(transposed(weights))), outputs_(weights.shape()[0]) {
  if (bias) bias_ = weights_.constant(bias->reshaped({outputs_}));
}

Expr Linear::operator()(const Expr& x) const { return bias_ ? matmul(x, weights_) + *bias_ : matmul(x, weights_); }

Expr layer_norm(const Expr& x, const Tensor& gain, const Tensor& bias, float epsilon) {
  return op("LayerNormalization", {x, x.constant(gain), x.constant(bias.reshaped(shape_of_rank(gain, 1)))},
            {real_attribute("epsilon", epsilon)});
}

Expr gelu(const Expr& x) {
  const Expr gate = op("Erf", {x / std::numbers::sqrt2_v<float>}) + 1.0F;
  return x * gate * 0.5F;
}

Expr gelu_by_tanh(const Expr& x) {
  const Expr gate = op("Tanh", {(x + x * x * x * 0.044715F) * std::sqrt(2 / std::numbers::pi_v<float>)}) + 1.0F;
  return x * gate * 0.5F;
}

Expr hard_sigmoid(const Expr& x) {
  return op("HardSigmoid", {x}, {real_attribute("alpha", 1.0F / 6), real_attribute("beta", 0.5F)});
}

Expr mean_along(const Expr& x, Index axes) {
  return op("ReduceMean", {x}, {integers_attribute("axes", std::move(axes))});
}

Expr global_average(const Expr& map) { return op("Flatten", {op("GlobalAveragePool", {map})}); }

Expr for_each_channel(const Expr& map, const Tensor& values) {
  return map.constant(values.reshaped({1, static_cast<std::int64_t>(values.count()), 1, 1}));
}

Expr shuffle_channels(const Expr& map, std::int64_t groups) {
  const Expr grouped = reshape(map, {0, groups, size_of(map, 1) / groups, size_of(map, 2), size_of(map, 3)});
  return reshape(transpose(grouped, {0, 2, 1, 3, 4}), {op("Shape", {map})});
}

Expr normalized(const Expr& map, std::span<const float> mean, std::span<const float> deviation) {
  const auto for_channels = [&](std::span<const float> values) {
    return map.constant(Tensor::of({1, std::ssize(values), 1, 1}, values));
  };
  const auto is_all = [](std::span<const float> values, float wanted) {
    return std::ranges::count(values, wanted) == std::ssize(values);
  };
  const Expr centered = is_all(mean, 0) ? map : map - for_channels(mean);
  return is_all(deviation, 1) ? centered : centered / for_channels(deviation);
}

Expr tokens_of(const Expr& map) { return transpose(reshape(map, {0, 0, -1}), {0, 2, 1}); }

Expr as_map(const Expr& pixels, const Expr& like) { return reshape(pixels, {0, 0, slice(op("Shape", {like}), 0, 2)}); }

Expr attend(const Expr& queries, const Expr& keys, const Expr& values, std::int64_t width, std::int64_t heads) {
  if (heads < 1 || width % heads != 0) fail(ErrorKind::model, "{} channels cannot be shared by {} heads", width, heads);
  const std::int64_t head_width = width / heads;
  const auto by_head = [&](const Expr& tokens, Index order) {
    return transpose(reshape(tokens, {0, 0, heads, head_width}), std::move(order));
  };
  const Expr scaled = by_head(queries * (1 / std::sqrt(static_cast<float>(head_width))), {0, 2, 1, 3});
  const Expr weights = softmax(matmul(scaled, by_head(keys, {0, 2, 3, 1})), -1);
  return reshape(transpose(matmul(weights, by_head(values, {0, 2, 1, 3})), {0, 2, 1, 3}), {0, 0, width});
}

Expr attend_with(const Tensor& weights, const Tensor& biases, const Exprs& tokens, std::int64_t width,
                 std::int64_t heads) {
  Exprs projected;
  for (const Expr& each : tokens) {
    const std::int64_t part = std::ssize(projected);
    projected.push_back(
        Linear(each.builder(), weights.reshaped({3, width, width})[part], biases.reshaped({3, width})[part])(each));
  }
  return attend(projected.at(0), projected.at(1), projected.at(2), width, heads);
}

}  // namespace tercel
