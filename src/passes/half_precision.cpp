#include <algorithm>
#include <cmath>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "base/text.h"
#include "graph/constant.h"
#include "graph/edit.h"
#include "graph/expr.h"
#include "graph/inference/inference.h"
#include "passes/passes.h"

namespace tercel {
namespace {

constexpr Words kProducts{"Conv", "ConvTranspose", "MatMul", "Gemm"};
constexpr Words kSimpleSteps{"Add",    "Mul",    "Relu",    "LeakyRelu",   "Sigmoid",          "HardSigmoid",
                             "Concat", "Split",  "Slice",   "Reshape",     "Transpose",        "Flatten",
                             "Pad",    "Resize", "MaxPool", "AveragePool", "GlobalAveragePool"};

/// Nothing if a value is too large for it.
std::optional<Tensor> as_half(const Constant& constant) {
  constexpr double kLargest = 65504;
  const std::optional<std::vector<double>> values = real_elements(constant);
  if (!values || std::ranges::any_of(*values, [](double value) { return std::abs(value) > kLargest; }))
    return std::nullopt;
  Tensor half(ElementType::float16, constant.shape);
  std::ranges::transform(*values, half.elements<std::uint16_t>().begin(),
                         [](double value) { return to_float16(static_cast<float>(value)); });
  return half;
}

class PrecisionConverter {
 public:
  PrecisionConverter(const Graph& graph, const ValueTypes& types) : types_(types), builder_(graph, "half") {
    for (const Constant& constant : graph.constants) constants_.emplace(constant.name, &constant);
    for (std::size_t i = graph.nodes.size(); i-- > 0;) {
      const Node& node = graph.nodes[i];
      if (!is_one_of(node.op_type, kProducts) && !feeds_a_product(node)) continue;
      for (const std::string& input : node.inputs) {
        if (is_float(input)) before_products_.insert(input);
      }
    }
  }

  Graph convert() && {
    for (Node& node : builder_.take_nodes()) {
      if (node.op_type == "Shape" && halves_.contains(node.inputs[0])) {
        node.inputs[0] = halves_.at(node.inputs[0]);
        builder_.add(std::move(node));
      } else if (wants_half(node) && give_half_inputs(node)) {
        add_with_float_outputs(std::move(node));
      } else {
        builder_.add(std::move(node));
      }
    }
    return std::move(builder_).graph();
  }

 private:
  bool is_float(const std::string& name) const {
    return !name.empty() && types_.at(name).element == ElementType::float32;
  }

  bool feeds_a_product(const Node& node) const {
    return std::ranges::any_of(node.outputs, [&](const std::string& name) { return before_products_.contains(name); });
  }

  bool wants_half(const Node& node) const {
    if (!canonical_domain(node.domain).empty() || node.inputs.empty() || !is_float(node.inputs[0])) return false;
    const auto is_computed_in_half = [&](const std::string& name) { return computed_in_half_.contains(name); };
    return is_one_of(node.op_type, kProducts) || (is_one_of(node.op_type, kSimpleSteps) && feeds_a_product(node) &&
                                                  std::ranges::any_of(node.inputs, is_computed_in_half));
  }

  /// False, and the node unchanged, if one of its constants does not fit.
  bool give_half_inputs(Node& node) {
    std::vector<std::string> inputs = node.inputs;
    for (std::string& name : std::span(inputs).first(node.op_type == "Resize" ? 1 : inputs.size())) {
      if (!is_float(name)) continue;
      if (!halves_.contains(name) && constants_.contains(name)) {
        const std::optional<Tensor> half = as_half(*constants_.at(name));
        if (!half) return false;
        halves_[name] = builder_.constant(*half);
      }
      if (!halves_.contains(name)) halves_[name] = cast({builder_, name}, ElementType::float16).name();
      name = halves_.at(name);
    }
    node.inputs = std::move(inputs);
    return true;
  }

  /// Each output is cast back under its old name. The casts that nothing reads are pruned.
  void add_with_float_outputs(Node node) {
    const std::vector<std::string> names = node.outputs;
    std::ranges::replace_if(node.outputs, [&](const std::string& name) { return is_float(name); }, "");
    const std::vector<std::string> halves = builder_.add(std::move(node));
    for (std::size_t i = 0; i < names.size(); ++i) {
      if (!is_float(names[i])) continue;
      halves_[names[i]] = halves[i];
      computed_in_half_.insert(names[i]);
      builder_.add(
          {"Cast", {halves[i]}, {names[i]}, {integer_attribute("to", static_cast<int>(ElementType::float32))}});
    }
  }

  const ValueTypes& types_;
  GraphBuilder builder_;
  std::unordered_map<std::string, const Constant*> constants_;
  std::unordered_set<std::string> before_products_;
  std::unordered_set<std::string> computed_in_half_;
  std::unordered_map<std::string, std::string> halves_;  // The float16 form of each value that has one.
};

}  // namespace

void to_half_precision(GraphModel& model) {
  prune(model.graph);
  const Inference inference = infer_shapes(model);
  model.graph = PrecisionConverter(model.graph, inference.types.at(&model.graph)).convert();
  prune(model.graph);
}

}  // namespace tercel
