#include <set>
#include <utility>

#include "graph/edit.h"
#include "graph/flow.h"
#include "graph/inference/inference.h"
#include "passes/passes.h"

namespace tercel {
namespace {

constexpr Words kSelecting{"ArgMax",  "Cast",  "Concat", "Expand",  "Flatten", "Gather", "GatherElements", "ReduceMax",
                           "Reshape", "Slice", "Split",  "Squeeze", "Tile",    "TopK",   "Unsqueeze"};
constexpr Words kOnIndices{"Div", "Mod", "Mul", "Sub"};

/// The nodes from an output back to the Transposes that make rows of anchors. Nothing if one of them computes a float.
std::optional<std::set<const Node*>> selecting_nodes(const Flow& flow, const ValueTypes& types,
                                                     const std::string& output) {
  std::set<const Node*> nodes;
  for (std::vector<std::string> open{output}; !open.empty();) {
    const std::string value = std::move(open.back());
    open.pop_back();
    const Node* node = flow.source(value);
    if (!flow.is_data(value) || nodes.contains(node)) continue;
    const bool on_indices =
        node != nullptr && node->is_one_of(kOnIndices) && types.at(value).element == ElementType::int64;
    if (node == nullptr || !(on_indices || node->is_one_of(kSelecting) || node->is("Transpose"))) return std::nullopt;
    nodes.insert(node);
    if (node->op_type != "Transpose") open.insert(open.end(), node->inputs.begin(), node->inputs.end());
  }
  return nodes;
}

}  // namespace

std::optional<BestPairs> strip_best_pairs(GraphModel& model, const Inference& inference) {
  Graph& graph = model.graph;
  const ValueTypes& types = inference.types.at(&graph);
  const Flow flow(graph);
  const auto nodes = selecting_nodes(flow, types, graph.outputs.at(0).name);
  const Dims rows = types.at(graph.outputs[0].name).shape.value_or(Dims{});
  if (!nodes || rows.size() != 3) return std::nullopt;

  const Node* transpose = nullptr;
  int rankings = 0;
  BestPairs pairs{rows[1].bounds().highest};
  for (const Node* node : *nodes) {
    if (node->op_type == "Transpose" &&
        (std::exchange(transpose, node) != nullptr || node->integers("perm", {}) != Index{0, 2, 1}))
      return std::nullopt;
    if (node->op_type == "TopK" && (++rankings > 2 || node->integer("largest", 1) != 1)) return std::nullopt;
    pairs.agnostic = pairs.agnostic || node->op_type == "ArgMax";
  }
  if (transpose == nullptr || rankings == 0 || !rows[2].constant() || !std::in_range<int>(pairs.count))
    return std::nullopt;

  pairs.extras = *rows[2].constant() - 6;
  graph.outputs[0] = {transpose->inputs[0], types.at(transpose->inputs[0])};
  prune(graph);
  return pairs;
}

}  // namespace tercel
