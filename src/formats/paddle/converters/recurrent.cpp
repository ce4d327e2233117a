#include <array>

#include "base/error.h"
#include "formats/paddle/converters.h"

namespace tercel::paddle {
namespace {

struct Cell {
  std::string op_type;
  Index gates;  ///< For each of ONNX's, where Paddle has it.
  std::vector<Attribute> attributes;
};

Cell cell_of(const Call& call, std::size_t directions) {
  const std::string& mode = call.text("mode");
  if (mode == "LSTM") return {"LSTM", {0, 3, 1, 2}};
  if (mode == "GRU") return {"GRU", {1, 0, 2}, {integer_attribute("linear_before_reset", 1)}};
  const std::vector<std::string> activations(directions, mode == "RNN_RELU" ? "Relu" : "Tanh");
  return {"RNN", {0}, {{.name = "activations", .kind = Attribute::Kind::strings, .strings = activations}}};
}

/// Its weights are a pair of matrices for each layer and direction, and then a pair of biases for each.
Lowered rnn(const Call& call) {
  const std::int64_t directions = call.flag("is_bidirec") ? 2 : 1;
  const std::int64_t layers = call.integer("num_layers", 1);
  const std::int64_t hidden = call.integer("hidden_size");
  const Exprs weights = call.all(2);
  if (std::ssize(weights) != 4 * layers * directions)
    fail(ErrorKind::model, "it has not four weights for each layer and direction");
  Cell cell = cell_of(call, directions);
  cell.attributes.push_back(integer_attribute("hidden_size", hidden));
  cell.attributes.push_back(string_attribute("direction", directions == 2 ? "bidirectional" : "forward"));

  const auto stacked = [&](std::int64_t first) {
    Exprs each;
    for (std::int64_t direction = 0; direction < directions; ++direction) {
      Exprs gates;
      for (const std::int64_t gate : cell.gates)
        gates.push_back(slice(weights[first + 2 * direction], 0, gate * hidden, (gate + 1) * hidden));
      each.push_back(unsqueeze(concat(gates, 0), 0));
    }
    return concat(each, 0);
  };

  Expr x = call[0];
  const Exprs initial = call.all(1);
  std::vector<Exprs> last(initial.size());
  for (std::int64_t layer = 0; layer < layers; ++layer) {
    const std::int64_t matrices = 2 * layer * directions;
    const std::int64_t biases = matrices + 2 * layers * directions;
    Operands inputs{x, stacked(matrices), stacked(matrices + 1), concat({stacked(biases), stacked(biases + 1)}, 1), {}};
    if (call.has(3)) inputs.back() = call.as(3, ElementType::int32);
    for (const Expr& state : initial)
      inputs.emplace_back(slice(state, 0, layer * directions, (layer + 1) * directions));
    const Exprs outputs = op_with_outputs(1 + initial.size(), cell.op_type, inputs, cell.attributes);
    x = reshape(transpose(outputs[0], {0, 2, 1, 3}), {0, 0, directions * hidden});
    for (std::size_t i = 0; i < last.size(); ++i) last[i].push_back(outputs[i + 1]);
  }
  Exprs results{x, call.number(0, ElementType::uint8)};  // The second is the state of its dropout.
  for (const Exprs& states : last) results.push_back(concat(states, 0));
  return results;
}

// clang-format off
constexpr Table<Converter> kRecurrentConverters{
    {{"rnn"}, rnn},
};
// clang-format on

}  // namespace

Converters recurrent_converters() { return kRecurrentConverters; }

}  // namespace tercel::paddle
