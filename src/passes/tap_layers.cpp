#include <algorithm>
#include "base/error.h"
#include "graph/flow.h"
#include "passes/passes.h"
#include "passes/rebuild.h"

namespace tercel {

void embed_layers(GraphModel& model, std::span<const std::string> maps, std::size_t kept) {
  rebuild_outputs(model, "embed", [&](const Expr& input, Exprs& outputs) {
    Exprs means;
    for (const std::string& map : maps) means.push_back(op("GlobalAveragePool", {Expr(input.builder(), map)}));
    outputs.erase(outputs.begin(), outputs.end() - static_cast<std::ptrdiff_t>(kept));
    outputs.insert(outputs.begin(), op("Flatten", {concat(means, 1)}));
  });
}

void embed_features(GraphModel& model) {
  const Flow flow(model.graph);
  const Node* node = flow.source(model.graph.outputs.at(0).name);
  while (node != nullptr && node->is_one_of({"Softmax", "Sigmoid", "Add", "Mul", "Identity", "Cast", "Dropout",
                                             "Flatten", "Reshape", "Squeeze", "QuantizeLinear", "DequantizeLinear"})) {
    const auto is_data = [&](const std::string& value) { return flow.is_data(value); };
    const bool has_one_source = std::ranges::count_if(node->inputs, is_data) == 1;
    node = has_one_source ? flow.source(*std::ranges::find_if(node->inputs, is_data)) : nullptr;
  }
  if (node == nullptr || !node->is_one_of({"MatMul", "Gemm", "Conv"}))
    fail(ErrorKind::argument, "embed: this classifier does not end in one linear layer, so it has no vector to give");
  const std::string features = node->inputs.front();
  rebuild_outputs(model, "embed", [&](const Expr& input, Exprs& outputs) {
    outputs = {op("Flatten", {Expr(input.builder(), features)})};
  });
}

void expose_layers(GraphModel& model, std::span<const std::string> maps, int channels) {
  rebuild_outputs(model, "expose", [&](const Expr& input, Exprs& outputs) {
    for (const std::string& map : maps) outputs.push_back(slice({input.builder(), map}, 1, 0, channels));
  });
}

}  // namespace tercel
