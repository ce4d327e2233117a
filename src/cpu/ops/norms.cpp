// The operators that scale elements by a statistic of their neighbours.

#include <cmath>

#include "cpu/ops/operators.h"
#include "cpu/ops/strided.h"

namespace tercel::cpu {
namespace {

constexpr float kUsualEpsilon = 1e-5F;

template <bool kTakesLogarithm>
Tensors softmax(const Operands& in) {
  const Tensor y = in.copy(in.floats(0));
  const bool is_flattened = in.opset < 13;  // All axes from `axis` on count as one.
  const std::size_t axis = in.axis(is_flattened ? 1 : -1);
  const Shape& shape = y.shape();
  const AroundAxis lines =
      is_flattened ? AroundAxis({count_of(shape, 0, axis), count_of(shape, axis)}, 1) : AroundAxis(shape, axis);
  lines.for_each_line([&](Extent block, Extent place) {
    float* line = y.elements<float>().data() + block * lines.length * lines.inner + place;
    const Extent end = lines.length * lines.inner;
    float highest = line[0];
    for (Extent i = 0; i < end; i += lines.inner) highest = std::max(highest, line[i]);
    double total = 0;
    for (Extent i = 0; i < end; i += lines.inner) {
      const float power = std::exp(line[i] - highest);
      total += power;
      line[i] = kTakesLogarithm ? line[i] - highest : power;
    }
    const double last_step = kTakesLogarithm ? std::log(total) : 1 / total;
    for (Extent i = 0; i < end; i += lines.inner)
      line[i] = static_cast<float>(kTakesLogarithm ? line[i] - last_step : line[i] * last_step);
  });
  return {y};
}

/// A copy of the first input in which each run of this many elements has the mean 0 and the variance 1.
Tensor standardised(const Operands& in, Extent run) {
  Tensor y = in.copy(in.floats(0));
  const double epsilon = in.real("epsilon", kUsualEpsilon);
  for (std::span rest = y.elements<float>(); !rest.empty(); rest = rest.subspan(run)) {
    const std::span values = rest.first(run);
    double sum = 0;
    for (const float value : values) sum += value;
    const double mean = sum / static_cast<double>(run);
    double squares = 0;
    for (const float value : values) squares += (value - mean) * (value - mean);
    const double scale = 1 / std::sqrt(squares / static_cast<double>(run) + epsilon);
    for (float& value : values) value = static_cast<float>((value - mean) * scale);
  }
  return y;
}

/// Replaces each element with `function(element, channel)`.
Tensors by_channel(const Tensor& y, auto function) {
  const AroundAxis planes(y.shape(), 1);
  float* next = y.elements<float>().data();
  for (Extent block = 0; block < planes.outer; ++block) {
    for (Extent channel = 0; channel < planes.length; ++channel) {
      for (float& value : std::span(std::exchange(next, next + planes.inner), planes.inner))
        value = function(value, channel);
    }
  }
  return {y};
}

const float* for_channels(const Operands& in, std::size_t index) {
  return in.floats_of_shape(index, {in.floats(0, 2).shape()[1]});
}

Tensors batch_norm(const Operands& in) {
  const float* gain = for_channels(in, 1);
  const float* bias = for_channels(in, 2);
  const float* mean = for_channels(in, 3);
  const float* variance = for_channels(in, 4);
  return by_channel(in.copy(in[0]), [=, epsilon = in.real("epsilon", kUsualEpsilon)](float x, Extent c) {
    return (x - mean[c]) / std::sqrt(variance[c] + epsilon) * gain[c] + bias[c];
  });
}

Tensors norm_in_groups(const Operands& in, Extent groups) {
  const float* gain = for_channels(in, 1);
  const float* bias = for_channels(in, 2);
  require(groups > 0 && in[0].shape()[1] % groups == 0, "its channels do not make {} groups", groups);
  return by_channel(standardised(in, count_of(in[0].shape(), 1) / groups),
                    [=](float x, Extent c) { return x * gain[c] + bias[c]; });
}

Tensors layer_norm(const Operands& in) {
  const Shape& shape = in[0].shape();
  const Tensor y = standardised(in, count_of(shape, in.axis(-1)));
  const Tensor biases = in.has(2) ? in.floats(2) : in.zeros(ElementType::float32, {});
  const std::span gain = in.floats(1).elements<const float>();
  const std::span bias = biases.elements<const float>();
  for_each_element<2>(shape, {broadcast_strides(in[1].shape(), shape), broadcast_strides(biases.shape(), shape)},
                      [&, next = y.elements<float>().data()](const Offsets<2>& at) mutable {
                        *next = *next * gain[at[0]] + bias[at[1]];
                        ++next;
                      });
  return {y};
}

const char* lacks_statistics(const Node& node) {
  const bool gives_more = std::ranges::count(node.outputs, "") + 1 < std::ssize(node.outputs);
  return gives_more || node.integer("training_mode", 0) != 0 ? "statistics as outputs" : nullptr;
}

constexpr Table<Operator> kNormOperators{
    {"BatchNormalization", batch_norm, true, 0, lacks_statistics},
    {"InstanceNormalization", [](const Operands& in) { return norm_in_groups(in, in.floats(0, 2).shape()[1]); }, true},
    {"LayerNormalization", layer_norm, true, 0, lacks_statistics},
    {"LogSoftmax", softmax<true>, true},
    {"Softmax", softmax<false>, true},
};

}  // namespace

std::span<const Operator> norm_operators() { return kNormOperators; }

}  // namespace tercel::cpu
