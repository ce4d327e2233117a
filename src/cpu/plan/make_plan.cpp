#include "cpu/plan/make_plan.h"

#include <ranges>

#include "cpu/ops/operators.h"
#include "cpu/plan/lowering.h"
#include "cpu/plan/rewrites.h"

namespace tercel::cpu {
namespace {

class Inspector {
 public:
  explicit Inspector(const Inference& inference)
      : inference_(inference), usual_(usual_sizes(inference, PlanOptions().usual_size)) {}

  std::optional<std::string> obstacle_in(const Graph& graph) {
    if (!graph.sparse_constants.empty()) return "sparse constants";
    if (!inference_.types.contains(&graph)) return std::nullopt;  // A branch that is never taken.
    scopes_.push_back(&inference_.types.at(&graph));
    std::optional<std::string> obstacle;
    for (auto node = graph.nodes.begin(); node != graph.nodes.end() && !obstacle; ++node) obstacle = obstacle_in(*node);
    for (const ValueInfo& output : graph.outputs) obstacle = obstacle ? obstacle : obstacle_in(output.name);
    scopes_.pop_back();
    return obstacle;
  }

 private:
  Type type_of(const std::string& value) const {
    for (const ValueTypes* scope : std::views::reverse(scopes_)) {
      if (const auto found = scope->find(value); found != scope->end()) return found->second;
    }
    return {};
  }

  std::optional<std::string> obstacle_in(const std::string& value) const {
    const Type type = type_of(value);
    if (value.empty() || (type.kind == Type::Kind::tensor && is_supported(type.element))) return std::nullopt;
    return fmt::format("values of the type {}",
                       type.kind == Type::Kind::tensor ? std::string(to_string(type.element)) : type.to_string());
  }

  std::optional<std::string> obstacle_in(const Node& node) {
    const Type first = node.inputs.empty() ? Type() : type_of(node.inputs.front());
    if (node.is_one_of({"If", "Loop"})) {
      for (const Attribute& attribute : node.attributes) {
        for (const Graph& subgraph : attribute.graphs) {
          if (std::optional<std::string> obstacle = obstacle_in(subgraph)) return obstacle;
        }
      }
    } else if (const std::optional<std::string> missing = obstacle_to(node, first)) {
      return "the operator " + *missing;
    } else if (find_operator(node)->rank == 4 && !first.shape->front().evaluate(usual_)) {
      return fmt::format("the operator {} on a batch that may be empty", node.op_type);
    }
    for (const auto* values : {&node.inputs, &node.outputs}) {
      for (const std::string& value : *values) {
        if (std::optional<std::string> obstacle = obstacle_in(value)) return obstacle;
      }
    }
    return std::nullopt;
  }

  const Inference& inference_;
  const SymbolValues usual_;
  std::vector<const ValueTypes*> scopes_;
};

}  // namespace

SymbolValues usual_sizes(const Inference& inference, Size picture) {
  SymbolValues values;
  for (const auto& [name, type] : inference.inputs) {
    for (std::size_t axis = 0; type.shape && axis < type.shape->size(); ++axis) {
      const Extent side = axis + 1 == type.shape->size() ? picture.width : picture.height;
      for (const std::string& symbol : (*type.shape)[axis].symbols()) values.emplace(symbol, axis == 0 ? 1 : side);
    }
  }
  return values;
}

std::optional<std::string> obstacle_to_plan(const GraphModel& model, const Inference& inference) {
  if (model.opset() < kOldestOpset || model.opset() > kNewestOpset)
    return fmt::format("operator set {}", model.opset());
  return Inspector(inference).obstacle_in(model.graph);
}

Plan make_plan(const GraphModel& model, const Inference& inference, const PlanOptions& options) {
  Draft draft(model.graph, model.opset(), inference, usual_sizes(inference, options.usual_size));
  if (!options.is_plain) rewrite(draft);
  std::vector<std::string> inputs;
  for (const ValueInfo* input : model.graph.required_inputs()) inputs.push_back(input->name);
  Lowering lowering(draft, options);
  Plan plan = lowering.finish(inputs, model.graph.outputs);
  Team(options.threads).for_each(std::ssize(lowering.packings), [&](Extent index, int /*member*/) {
    lowering.packings[index]();
  });
  return plan;
}

}  // namespace tercel::cpu
