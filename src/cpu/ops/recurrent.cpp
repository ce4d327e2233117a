#include <cmath>

#include "cpu/ops/operators.h"

namespace tercel::cpu {
namespace {

float sigmoid(float x) { return 1 / (1 + std::exp(-x)); }

/// One direction of an LSTM. Its gates stand in ONNX's order: input, output, forget, cell.
class Direction {
 public:
  Direction(const Operands& in, Extent index, Extent directions, Extent hidden)
      : inputs_(in[0].shape()[2]), hidden_(hidden) {
    const Extent gates = count_of({4, hidden});
    const float* of_inputs = in.floats_of_shape(1, {directions, gates, inputs_}) + index * gates * inputs_;
    const float* of_state = in.floats_of_shape(2, {directions, gates, hidden}) + index * gates * hidden;
    const float* biases = in.has(3) ? in.floats_of_shape(3, {directions, 2 * gates}) + index * 2 * gates : nullptr;
    weights_.resize((inputs_ + hidden) * gates);
    bias_.resize(gates);
    for (Extent gate = 0; gate < gates; ++gate) {
      for (Extent i = 0; i < inputs_; ++i) weights_[i * gates + gate] = of_inputs[gate * inputs_ + i];
      for (Extent i = 0; i < hidden; ++i) weights_[(inputs_ + i) * gates + gate] = of_state[gate * hidden + i];
      if (biases != nullptr) bias_[gate] = biases[gate] + biases[gates + gate];
    }
  }

  void advance(const float* input, float* state, float* cell) {
    gates_ = bias_;
    for (Extent i = 0, count = 4 * hidden_; i < inputs_ + hidden_; ++i) {
      const float factor = i < inputs_ ? input[i] : state[i - inputs_];
      for (Extent gate = 0; gate < count; ++gate) gates_[gate] += factor * weights_[i * count + gate];
    }
    for (Extent i = 0; i < hidden_; ++i) {
      cell[i] = sigmoid(gates_[2 * hidden_ + i]) * cell[i] + sigmoid(gates_[i]) * std::tanh(gates_[3 * hidden_ + i]);
      state[i] = sigmoid(gates_[hidden_ + i]) * std::tanh(cell[i]);
    }
  }

 private:
  Extent inputs_;
  Extent hidden_;
  std::vector<float> weights_;  // [inputs + hidden, gates].
  std::vector<float> bias_;
  std::vector<float> gates_;
};

Tensors long_short_term_memory(const Operands& in) {
  require(in.floats(0).rank() == 3 && in.floats(2).rank() == 3 && in[0].count() > 0, "its inputs are not sequences");
  const Extent steps = in[0].shape()[0];
  const Extent batch = in[0].shape()[1];
  const Extent hidden = in[2].shape()[2];
  const std::string order = in.node.text("direction", "forward");
  const Extent directions = order == "bidirectional" ? 2 : 1;
  const Index lengths = in.has(4) ? in.integers(4) : Index(batch, steps);
  const auto fits = [&](Extent length) { return length >= 0 && length <= steps; };
  require(std::ssize(lengths) == batch && std::ranges::all_of(lengths, fits), "its lengths do not fit its sequences");

  const auto initial = [&](std::size_t index) {
    if (!in.has(index)) return in.zeros(ElementType::float32, {directions, batch, hidden});
    in.floats_of_shape(index, {directions, batch, hidden});
    return in.copy(in[index]);
  };
  Tensors results{in.zeros(ElementType::float32, {steps, directions, batch, hidden}), initial(5), initial(6)};
  for (Extent index = 0; index < directions; ++index) {
    Direction direction(in, index, directions, hidden);
    for (Extent item = 0; item < batch; ++item) {
      float* state = results[1].elements<float>().data() + (index * batch + item) * hidden;
      float* cell = results[2].elements<float>().data() + (index * batch + item) * hidden;
      for (Extent turn = 0; turn < lengths[item]; ++turn) {
        const Extent step = index == 1 || order == "reverse" ? lengths[item] - 1 - turn : turn;
        direction.advance(in[0].elements<const float>().data() + (step * batch + item) * in[0].shape()[2], state, cell);
        std::copy_n(state, hidden,
                    results[0].elements<float>().data() + ((step * directions + index) * batch + item) * hidden);
      }
    }
  }
  return results;
}

const char* lacks_in_lstm(const Node& node) {
  const auto has = [&](const char* name) { return std::ranges::count(node.attributes, name, &Attribute::name) > 0; };
  if (node.inputs.size() > 7 && !node.inputs[7].empty()) return "peepholes";
  const bool is_usual =
      !has("activations") && !has("clip") && node.integer("input_forget", 0) == 0 && node.integer("layout", 0) == 0;
  return is_usual ? nullptr : "other than the usual gates and layout";
}

constexpr Table<Operator> kRecurrentOperators{{"LSTM", long_short_term_memory, true, 0, lacks_in_lstm}};

}  // namespace

std::span<const Operator> recurrent_operators() { return kRecurrentOperators; }

}  // namespace tercel::cpu
