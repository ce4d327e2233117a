#include <algorithm>
#include <unordered_map>
#include <utility>

#include "cpu/ops/operators.h"
#include "graph/constant.h"
#include "graph/edit.h"
#include "graph/inference/inference.h"
#include "passes/passes.h"

namespace tercel {
namespace {

constexpr std::int64_t kMostFolded = 1 << 20;  // Elements of one value: enough for any table of anchors.
constexpr std::int64_t kMostInAll = 1 << 24;

class Folder {
 public:
  explicit Folder(const GraphModel& model)
      : opset_(model.opset()), inference_(infer_shapes(model)), types_(inference_.types.at(&model.graph)) {
    for (const Constant& constant : model.graph.constants) constants_.emplace(constant.name, constant);
  }

  const Type& type_of(const std::string& name) const { return types_.at(name); }

  /// The node's one output, if that is known.
  std::optional<Constant> fold(const Node& node) {
    if (node.outputs.size() != 1 || node.outputs.front().empty()) return std::nullopt;
    const std::string& name = node.outputs.front();
    std::optional<Constant> folded = node.is("Constant") ? stated(node) : std::nullopt;
    if (!folded && shape_of(name)) folded = computed(node, type_of(name).element, *shape_of(name));
    if (!folded) return std::nullopt;
    folded->name = name;
    return constants_.emplace(name, *std::move(folded)).first->second;
  }

 private:
  static std::optional<Constant> stated(const Node& node) {
    const bool is_tensor = node.attributes.size() == 1 && node.attributes.front().tensors.size() == 1;
    return is_tensor ? std::optional(node.attributes.front().tensors.front()) : std::nullopt;
  }

  /// Nothing unless it is fixed, not empty and small enough.
  std::optional<Shape> shape_of(const std::string& name) const {
    const std::optional<Dims>& dims = type_of(name).shape;
    const std::int64_t count = dims ? product(*dims).constant().value_or(0) : 0;
    if (count < 1 || count > kMostFolded) return std::nullopt;
    Shape shape;
    for (const Dim& dim : *dims) shape.push_back(dim.constant().value_or(0));
    return shape;
  }

  std::optional<Constant> computed(const Node& node, ElementType type, const Shape& shape) {
    if (std::optional<Index> sizes = inference_.integers(node.outputs.front()); sizes && type == ElementType::int64) {
      return make_constant("", Tensor(type, shape, sizes->data()));
    }
    if (!is_computable(node) || spent_ > kMostInAll) return std::nullopt;
    spent_ += cpu::count_of(shape);
    try {
      cpu::Tensors inputs(node.inputs.size());
      std::ranges::transform(node.inputs, inputs.begin(), [&](const std::string& name) {
        return name.empty() ? Tensor() : cpu::tensor_of(constants_.at(name));
      });
      return make_constant("", cpu::find_operator(node)->evaluate({node, opset_, inputs}).front());
    } catch (const Error&) {
      return std::nullopt;  // Its elements are in another file or of another type, or it is the runtime's to refuse.
    }
  }

  bool is_computable(const Node& node) const {
    // Before that set, others have attributes where the plain operators expect inputs.
    const bool is_current = opset_ >= cpu::kOldestOpset ||
                            node.is_one_of({"Add", "Cast", "Concat", "ConstantOfShape", "Div", "Expand", "Gather",
                                            "Mul", "Reshape", "Slice", "Squeeze", "Sub", "Transpose", "Unsqueeze"});
    const auto is_known = [&](const std::string& name) {
      return name.empty() || (constants_.contains(name) && shape_of(name));
    };
    // Runtimes find a quantised layer by the DequantizeLinear of its weights.
    return is_current && !node.is("DequantizeLinear") && !node.inputs.empty() && !node.inputs.front().empty() &&
           std::ranges::all_of(node.inputs, is_known) && node.integer("broadcast", 0) == 0 &&
           !cpu::obstacle_to(node, type_of(node.inputs.front()));
  }

  std::int64_t opset_;
  Inference inference_;
  const ValueTypes& types_;
  std::unordered_map<std::string, Constant> constants_;
  std::int64_t spent_ = 0;
};

}  // namespace

void fold_constants(GraphModel& model) {
  Graph& graph = model.graph;
  prune(graph);
  Folder folder(model);
  std::vector<Node> kept;
  kept.reserve(graph.nodes.size());
  for (Node& node : graph.nodes) {
    if (std::optional<Constant> folded = folder.fold(node)) {
      graph.constants.push_back(*std::move(folded));
    } else {
      kept.push_back(std::move(node));
    }
  }
  graph.nodes = std::move(kept);
  for (ValueInfo& output : graph.outputs) {
    if (const std::optional<Dims>& shape = folder.type_of(output.name).shape) output.type.shape = shape;
  }
  graph.annotations.clear();
  prune(graph);
}

}  // namespace tercel
