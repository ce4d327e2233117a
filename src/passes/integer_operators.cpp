// ONNX Runtime's "QOperator" form has an operator for each quantised layer. Each is the float one between a

// DequantizeLinear and a QuantizeLinear.

#include <map>

#include "graph/builder.h"
#include "graph/constant.h"
#include "graph/edit.h"
#include "graph/flow.h"
#include "passes/passes.h"

namespace tercel {
namespace {

/// A quantised operand is three inputs in a row: its codes, their scale and their zero point.
struct Form {
  std::string_view op_type;
  std::string_view float_type;
  std::initializer_list<std::size_t> operands;  ///< Where each starts. None for all from the third input on.
  std::size_t result;                           ///< Where the result's scale and zero point are.
  std::size_t bias = 0;                         ///< In the scale of the products, if it has one.
};

// clang-format off
constexpr Table<Form> kForms{
    {"QLinearConv", "Conv", {0, 3}, 6, 8},
    {"QGemm", "Gemm", {0, 3}, 7, 6},
    {"QLinearMatMul", "MatMul", {0, 3}, 6},
    {"QLinearAdd", "Add", {0, 3}, 6},
    {"QLinearMul", "Mul", {0, 3}, 6},
    {"QLinearConcat", "Concat", {}, 0},
    {"QLinearSigmoid", "Sigmoid", {0}, 3},
    {"QLinearLeakyRelu", "LeakyRelu", {0}, 3},
    {"QLinearSoftmax", "Softmax", {0}, 3},
    {"QLinearAveragePool", "AveragePool", {0}, 3},
    {"QLinearGlobalAveragePool", "GlobalAveragePool", {0}, 3},
};
// clang-format on

const Form* form_of(const Node& node) {
  const auto* found = std::ranges::find(kForms, node.op_type, &Form::op_type);
  return found != std::end(kForms) && is_one_of(canonical_domain(node.domain), {"", "com.microsoft"}) ? found : nullptr;
}

std::string input_of(const Node& node, std::size_t index) {
  return index < node.inputs.size() ? node.inputs[index] : "";
}

class Speller {
 public:
  explicit Speller(const GraphModel& model)
      : flow_(model.graph), opset_(model.opset()), builder_(model.graph, "float") {}

  Graph spell_out() && {
    for (Node& node : builder_.take_nodes()) {
      if (const Form* form = form_of(node); form != nullptr && can_spell(node, *form)) {
        spell(node, *form);
      } else if (node.is("DequantizeLinear") && node.inputs.size() > 1 && has_one_scale(input_of(node, 1))) {
        builder_.add({"Identity", {floats_of(node, 0)}, node.outputs});
      } else {
        builder_.add(std::move(node));
      }
    }
    return std::move(builder_).graph();
  }

 private:
  using Key = std::array<std::string, 3>;  // An operand.

  bool has_one_scale(const std::string& scale) const {
    return flow_.constant(scale) != nullptr && element_count(*flow_.constant(scale)).constant() == 1;
  }

  bool can_spell(const Node& node, const Form& form) const {
    constexpr std::int64_t kSoftmaxOfOneAxis = 13;
    const bool gives_floats = node.op_type == "QGemm" && input_of(node, form.result).empty();
    const bool has_one_sense = (node.integer("opset", opset_) < kSoftmaxOfOneAxis) == (opset_ < kSoftmaxOfOneAxis);
    return node.outputs.size() == 1 && node.integer("channels_last", 0) == 0 && has_one_sense &&
           (gives_floats || !input_of(node, form.result + 1).empty());
  }

  /// What only moves codes is done on their floats, so that each rounding stays in one piece.
  std::string floats_of(const Key& operand, std::int64_t axis, int most_moves) {
    if (const auto found = floats_.find(operand); found != floats_.end()) return found->second;
    const auto& [codes, scale, zero] = operand;
    const Node* source = flow_.source(codes);
    if (source == nullptr || !only_selects(*source) || source->inputs.empty() || !has_one_scale(scale) ||
        most_moves == 0)
      return floats_[operand] =
                 builder_.node("DequantizeLinear", {codes, scale, zero}, {integer_attribute("axis", axis)});
    Node twin = *source;
    twin.inputs[0] = floats_of({twin.inputs[0], scale, zero}, axis, most_moves - 1);
    std::ranges::fill(twin.outputs, "");
    for (std::size_t i = 0; std::string& output : builder_.add(std::move(twin)))
      floats_[{source->outputs[i++], scale, zero}] = std::move(output);
    return floats_.at(operand);
  }

  std::string floats_of(const Node& node, std::size_t first, std::int64_t axis = 0) {
    constexpr int kMostMoves = 16;
    return floats_of({input_of(node, first), input_of(node, first + 1), input_of(node, first + 2)}, axis, kMostMoves);
  }

  void spell(const Node& node, const Form& form) {
    Node plain{std::string(form.float_type), {}, {""}, node.attributes, "", node.name};
    std::erase_if(plain.attributes,
                  [](const Attribute& each) { return is_one_of(each.name, {"channels_last", "opset"}); });
    const bool has_outputs_first = plain.is("Conv") || node.integer("transB", 0) != 0;  // In its weights.
    const std::int64_t weights_axis = has_outputs_first ? 0 : -1;
    const std::int64_t data_axis = plain.is("MatMul") && !has_one_scale(input_of(node, 1)) ? -2 : -1;  // Its rows.
    for (const std::size_t first : form.operands)
      plain.inputs.push_back(floats_of(node, first, first > 0 ? weights_axis : data_axis));
    for (std::size_t first = 2; form.operands.size() == 0 && first < node.inputs.size(); first += 3)
      plain.inputs.push_back(floats_of(node, first));
    if (form.bias != 0 && !input_of(node, form.bias).empty()) {
      const std::string scale = builder_.node("Mul", {node.inputs[1], node.inputs[4]});
      plain.inputs.push_back(floats_of({node.inputs[form.bias], scale, ""}, -1, 0));
      if (const auto alpha = std::ranges::find(node.attributes, "alpha", &Attribute::name);
          alpha != node.attributes.end())
        plain.attributes.emplace_back(*alpha).name = "beta";  // QGemm scales its bias with its products.
    }
    const std::string result = builder_.add(std::move(plain)).front();
    if (input_of(node, form.result).empty()) {
      builder_.add({"Identity", {result}, node.outputs});
    } else {
      builder_.add({"QuantizeLinear", {result, node.inputs[form.result], node.inputs[form.result + 1]}, node.outputs});
    }
  }

  const Flow flow_;
  const std::int64_t opset_;
  GraphBuilder builder_;
  std::map<Key, std::string> floats_;
};

}  // namespace

bool has_integer_operators(const GraphModel& model) { return std::ranges::any_of(model.graph.nodes, form_of); }

void spell_out_integer_operators(GraphModel& model) {
  prune(model.graph);
  model.graph = Speller(model).spell_out();
  prune(model.graph);
}

}  // namespace tercel
