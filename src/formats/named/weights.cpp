#include "formats/named/weights.h"
#include <algorithm>
#include "base/error.h"

namespace tercel {
namespace {

[[noreturn]] void refuse_shape(const std::string& prefix, const Shape& shape) {
  fail(ErrorKind::model, "its tensor '{}weight' has the shape {}", prefix, to_string(shape));
}

}  // namespace

bool NamedTensors::has_prefix(const std::string& prefix) const {
  const auto next = entries_.lower_bound(prefix);
  return next != entries_.end() && next->first.starts_with(prefix);
}

std::optional<Tensor> NamedTensors::find(const std::string& name) const {
  const auto found = entries_.find(name);
  if (found == entries_.end()) return std::nullopt;
  found->second.is_read = true;
  return found->second.load();
}

void NamedTensors::check_all_are_read() const {
  for (const auto& [name, entry] : entries_) {
    if (entry.is_read || name.ends_with(".num_batches_tracked")) continue;
    fail(ErrorKind::model, "its tensor '{}' belongs to no layer that Tercel knows. Export the model to ONNX", name);
  }
}

Weights Weights::operator[](std::string_view name) const {
  return Weights(*tensors_, fmt::format("{}{}.", prefix_, name));
}

Weights Weights::either(std::string_view name, std::string_view other) const {
  return (*this)[(*this)[name].exists() ? name : other];
}

std::vector<Weights> Weights::items() const {
  std::vector<Weights> items;
  while (at(std::ssize(items)).exists()) items.push_back(at(std::ssize(items)));
  if (items.empty()) fail(ErrorKind::model, "its weights have no layer '{}0'", prefix_);
  return items;
}

Tensor Weights::tensor(std::string_view name) const {
  std::optional<Tensor> found = find(name);
  if (!found || found->count() == 0) fail(ErrorKind::model, "its weights have no tensor '{}{}'", prefix_, name);
  return *std::move(found);
}

std::int64_t Weights::size(std::size_t axis) const {
  const Shape shape = tensor("weight").shape();
  if (axis >= shape.size()) refuse_shape(prefix_, shape);
  return shape[axis];
}

Linear Weights::linear(GraphBuilder& builder, const std::optional<Tensor>& gains) const {
  builder.set_scope(prefix_.substr(0, prefix_.size() - 1));
  Tensor matrix = tensor("weight");
  if (matrix.rank() == 4) matrix = matrix.reshaped({matrix.shape()[0], matrix.shape()[1]});
  const std::optional<Tensor> bias = find("bias");
  if (!gains || matrix.rank() != 2) return {builder, matrix, bias};

  const std::int64_t outputs = matrix.shape()[0];
  const Tensor factors = gains->reshaped({outputs});
  for (std::int64_t output = 0; const float gain : factors.elements<const float>()) {
    if (bias) bias->reshaped({outputs}).elements<float>()[output] *= gain;
    for (float& weight : matrix[output++].elements<float>()) weight *= gain;
  }
  return {builder, matrix, bias};
}

Activation Weights::perceptron(GraphBuilder& builder, Activation act) const {
  std::vector<Linear> layers;
  for (const Weights& layer : (*this)["layers"].items()) layers.push_back(layer.linear(builder));
  return [layers, act = std::move(act)](const Expr& x) {
    Expr y = layers.front()(x);
    for (const Linear& layer : std::span(layers).subspan(1)) y = layer(act(y));
    return y;
  };
}

Expr Weights::layer_norm(const Expr& x, float epsilon) const {
  return tercel::layer_norm(x, tensor("weight"), tensor("bias"), epsilon);
}

Expr Weights::channel_norm(const Expr& map, float epsilon) const {
  return transpose(layer_norm(transpose(map, {0, 2, 3, 1}), epsilon), {0, 3, 1, 2});
}

BatchNorm Weights::batch_norm(float epsilon) const {
  return {tensor("weight"), tensor("bias"), tensor("running_mean"), tensor("running_var"), epsilon};
}

Convolution Weights::convolution(std::int64_t stride, std::int64_t dilation) const {
  const Tensor weights = tensor("weight");
  if (weights.rank() != 4) refuse_shape(prefix_, weights.shape());
  const std::int64_t padding = (weights.shape()[2] - 1) / 2 * dilation;
  return {weights, find("bias"), {stride, stride}, {padding, padding}, {dilation, dilation}};
}

Convolution Weights::grouped(std::int64_t stride, std::int64_t dilation) const {
  Convolution result = convolution(stride, dilation);
  result.groups = std::max<std::int64_t>(1, result.weights.shape()[0] / result.weights.shape()[1]);
  return result;
}

Convolution Weights::patches() const {
  Convolution result = convolution();
  result.strides = {result.weights.shape()[2], result.weights.shape()[3]};
  result.padding = {0, 0};
  return result;
}

Convolution Weights::pointwise() const {
  const Tensor matrix = tensor("weight");
  if (matrix.rank() < 2) refuse_shape(prefix_, matrix.shape());
  return {matrix.reshaped({matrix.shape()[0], matrix.shape()[1], 1, 1}), find("bias")};
}

Convolution ConvNorm::folded(std::int64_t stride, std::int64_t dilation) const {
  Convolution result = conv.convolution(stride, dilation);
  result.fold(norm.batch_norm());
  return result;
}

Convolution ConvNorm::grouped(std::int64_t stride, std::int64_t dilation) const {
  Convolution result = conv.grouped(stride, dilation);
  result.fold(norm.batch_norm());
  return result;
}

}  // namespace tercel
