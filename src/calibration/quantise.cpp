// Writes a Calibration into a graph, in the "QDQ" form that every runtime reads.

#include <cstring>

#include "calibration/calibration.h"
#include "calibration/rounded_weights.h"
#include "graph/builder.h"
#include "graph/edit.h"
#include "passes/passes.h"

namespace tercel {
namespace {

class Writer {
 public:
  Writer(const GraphModel& model, const Calibration& calibration)
      : calibration_(calibration), builder_(model.graph, "int8") {
    for (Survey::Layer& layer : survey(model).layers) layers_.emplace(layer.output, std::move(layer));
  }

  Graph write() && {
    for (Node& node : builder_.take_nodes()) {
      const std::vector<std::string> outputs = node.outputs;
      const auto found = outputs.empty() ? calibration_.layers.end() : calibration_.layers.find(outputs.front());
      if (found != calibration_.layers.end()) quantise_layer(node, layers_.at(found->first), found->second);
      std::ranges::replace_if(
          node.outputs, [&](const std::string& name) { return calibration_.maps.contains(name); }, "");
      const std::vector<std::string> unrounded = add(std::move(node));
      for (std::size_t i = 0; i < outputs.size(); ++i) {
        if (calibration_.maps.contains(outputs[i])) round(unrounded[i], calibration_.maps.at(outputs[i]), outputs[i]);
      }
    }
    return std::move(builder_).graph();
  }

 private:
  std::string floats(std::span<const float> values) {
    return builder_.constant(Tensor::of({std::ssize(values)}, values));
  }

  /// `name` may be empty.
  std::string round(const std::string& value, Calibration::Grid grid, const std::string& name) {
    const Tensor zero(calibration_.is_symmetric ? ElementType::int8 : ElementType::uint8, {});
    zero.elements<std::uint8_t>().front() = calibration_.is_symmetric ? 0 : grid.zero;
    std::vector<std::string> inputs{value, builder_.constant(Tensor::of({}, {&grid.step, 1})), builder_.constant(zero)};
    inputs.front() = builder_.node("QuantizeLinear", inputs);
    return builder_.add({"DequantizeLinear", inputs, {name}}).front();
  }

  void quantise_layer(Node& node, const Survey::Layer& layer, const Calibration::Layer& setting) {
    if (const std::string& input = layer.input.value; !calibration_.maps.contains(input)) {
      if (!rounded_.contains(input)) rounded_[input] = round(input, setting.input, "");
      node.inputs[0] = rounded_[input];
    }
    const RoundedWeights weights(layer);
    const Tensor zeros(ElementType::int8, {layer.outputs()});
    std::ranges::fill(zeros.elements<std::int8_t>(), 0);
    node.inputs[1] = builder_.node(
        "DequantizeLinear", {builder_.constant(weights.codes()), floats(weights.steps()), builder_.constant(zeros)},
        {integer_attribute("axis", static_cast<std::int64_t>(layer.outputs_axis))});

    std::vector<float> bias = setting.shifts;
    std::ranges::transform(bias, layer.bias, bias.begin(), std::plus());
    node.inputs.resize(3);
    node.inputs[2] = floats(bias);
  }

  /// A MatMul has no bias of its own, so that follows it.
  std::vector<std::string> add(Node node) {
    if (!node.is("MatMul") || node.inputs.size() < 3) return builder_.add(std::move(node));
    Node sum{"Add", {"", node.inputs.back()}, std::exchange(node.outputs, {""})};
    node.inputs.pop_back();
    sum.inputs[0] = builder_.add(std::move(node)).front();
    return builder_.add(std::move(sum));
  }

  const Calibration& calibration_;
  GraphBuilder builder_;
  std::map<std::string, Survey::Layer> layers_;
  std::map<std::string, std::string> rounded_;  // The twin of each value that a layer reads.
};

}  // namespace

void quantise(GraphModel& model, const Calibration& calibration) {
  convert_opset(model, std::max(model.opset(), kQuantisedOpset));
  prune(model.graph);
  model.graph = Writer(model, calibration).write();
  prune(model.graph);
}

}  // namespace tercel
