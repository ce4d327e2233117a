#include <algorithm>
#include <unordered_map>
#include <utility>

#include "graph/constant.h"
#include "graph/edit.h"
#include "graph/rearrange.h"
#include "passes/passes.h"

namespace tercel {
namespace {

constexpr std::int64_t kMostFolded = 1 << 20;  // Elements of one value: enough for any table of anchors.
constexpr std::int64_t kMostInAll = 1 << 24;

/// Doubles hold float32 exactly, and every int64 that is a size.
using Elements = std::vector<double>;

class Folder {
 public:
  explicit Folder(const GraphModel& model)
      : inference_(infer_shapes(model)), types_(inference_.types.at(&model.graph)) {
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

  std::optional<Elements> elements_of(const std::string& name) const {
    const auto found = constants_.find(name);
    if (found == constants_.end() || !shape_of(name)) return std::nullopt;
    const std::optional<Index> integers = integer_elements(found->second);
    if (!integers) return real_elements(found->second);
    const auto fits = [](std::int64_t value) { return std::in_range<std::int32_t>(value); };
    return std::ranges::all_of(*integers, fits) ? std::optional(Elements(integers->begin(), integers->end()))
                                                : std::nullopt;
  }

  std::optional<Constant> computed(const Node& node, ElementType type, const Shape& shape) {
    if (std::optional<Index> sizes = inference_.integers(node.outputs.front()); sizes && type == ElementType::int64) {
      return make_constant("", Tensor(type, shape, sizes->data()));
    }
    const auto is_known = [&](const std::string& name) { return name.empty() || constants_.contains(name); };
    if (type != ElementType::float32 && type != ElementType::int64) return std::nullopt;
    if (node.inputs.empty() || !std::ranges::all_of(node.inputs, is_known) || spent_ > kMostInAll) return std::nullopt;
    spent_ += static_cast<std::int64_t>(element_count(shape));
    const std::optional<Elements> elements = evaluate(node, type, shape);
    if (!elements) return std::nullopt;
    const Tensor tensor(type, shape);
    if (type == ElementType::float32) std::ranges::copy(*elements, tensor.elements<float>().begin());
    if (type == ElementType::int64) std::ranges::copy(*elements, tensor.elements<std::int64_t>().begin());
    return make_constant("", tensor);
  }

  std::optional<Elements> evaluate(const Node& node, ElementType type, const Shape& shape) const {
    const bool reads_all = node.is_one_of({"Concat", "Add", "Sub", "Mul", "Div", "Range"});
    std::vector<Elements> inputs;
    for (const std::string& name : std::span(node.inputs).first(reads_all ? node.inputs.size() : 1)) {
      std::optional<Elements> elements = elements_of(name);
      if (!elements) return std::nullopt;
      inputs.push_back(*std::move(elements));
    }
    if (node.is("Cast") && type == ElementType::float32) return inputs[0];
    if (node.is_one_of({"Add", "Sub", "Mul", "Div"}) && type == ElementType::float32)
      return arithmetic(node, inputs, shape);

    Elements result(element_count(shape));
    if (node.is("Range")) {
      for (std::size_t i = 0; i < result.size(); ++i) result[i] = inputs[0][0] + static_cast<double>(i) * inputs[2][0];
      return result;
    }
    if (node.is("ConstantOfShape") && stated(node)) {
      const std::optional<Elements> value = real_elements(*stated(node));
      return value && value->size() == 1 ? std::optional(Elements(result.size(), value->front())) : std::nullopt;
    }
    const auto moved = origins(node, 0, inference_, [&](const std::string& name) { return shape_of(name).value(); });
    if (!moved) return std::nullopt;
    std::ranges::transform(*moved, result.begin(),
                           [&](const Origin& from) { return inputs[from.input].at(from.element); });
    return result;
  }

  Elements arithmetic(const Node& node, const std::vector<Elements>& inputs, const Shape& shape) const {
    const std::vector<std::size_t> left = broadcast_elements(*shape_of(node.inputs[0]), shape);
    const std::vector<std::size_t> right = broadcast_elements(*shape_of(node.inputs[1]), shape);
    const auto combined = [&](auto combine) {
      Elements result(left.size());
      std::ranges::transform(left, right, result.begin(), [&](std::size_t a, std::size_t b) {
        return combine(static_cast<float>(inputs[0][a]), static_cast<float>(inputs[1][b]));
      });
      return result;
    };
    if (node.op_type == "Add") return combined(std::plus());
    if (node.op_type == "Sub") return combined(std::minus());
    return node.op_type == "Mul" ? combined(std::multiplies()) : combined(std::divides());
  }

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
