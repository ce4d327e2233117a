#include "graph/edit.h"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_set>

#include "base/error.h"
#include "graph/check.h"
#include "graph/inference/inference.h"

namespace tercel {

std::vector<std::string> reads_of(const Node& node) {
  std::vector<std::string> names = node.inputs;
  for (const Attribute& attribute : node.attributes) {
    for (const Graph& subgraph : attribute.graphs) {
      for (const Node& inner : subgraph.nodes) std::ranges::move(reads_of(inner), std::back_inserter(names));
      for (const ValueInfo& output : subgraph.outputs) names.push_back(output.name);
    }
  }
  std::erase(names, "");
  return names;
}

void prune(Graph& graph) {
  std::unordered_set<std::string> needed(graph.nodes.size());
  for (const ValueInfo& output : graph.outputs) needed.insert(output.name);
  const auto is_needed = [&](const std::string& name) { return needed.contains(name); };

  std::vector<Node> kept;
  kept.reserve(graph.nodes.size());
  const std::vector<std::size_t> order = execution_order(graph);
  for (std::size_t i = order.size(); i-- > 0;) {
    Node& node = graph.nodes[order[i]];
    if (std::ranges::none_of(node.outputs, is_needed)) continue;
    for (std::string& name : reads_of(node)) needed.insert(std::move(name));
    kept.push_back(std::move(node));
  }
  std::ranges::reverse(kept);
  graph.nodes = std::move(kept);

  // A constant that is also listed as an input would otherwise become one that the caller has to give.
  for (const ValueInfo* input : graph.required_inputs()) needed.insert(input->name);
  std::erase_if(graph.inputs, [&](const ValueInfo& input) { return !is_needed(input.name); });
  std::erase_if(graph.constants, [&](const Constant& constant) { return !is_needed(constant.name); });
  std::erase_if(graph.annotations, [&](const ValueInfo& value) { return !is_needed(value.name); });
}

Dims& picture_input(Graph& graph) {
  const std::vector<const ValueInfo*> required = graph.required_inputs();
  if (required.size() != 1 || required.front()->type.shape.value_or(Dims{}).size() != 4) {
    fail(ErrorKind::model, "its input is not one batch of pictures");
  }
  return *graph.inputs[required.front() - graph.inputs.data()].type.shape;
}

void rename_value(Graph& graph, const std::string& from, const std::string& to) {
  for (auto* values : {&graph.inputs, &graph.outputs, &graph.annotations}) {
    for (ValueInfo& value : *values) {
      if (value.name == from) value.name = to;
    }
  }
  for (Constant& constant : graph.constants) {
    if (constant.name == from) constant.name = to;
  }
  for (Node& node : graph.nodes) {
    std::ranges::replace(node.inputs, from, to);
    std::ranges::replace(node.outputs, from, to);
    for (Attribute& attribute : node.attributes) {
      for (Graph& subgraph : attribute.graphs) rename_value(subgraph, from, to);
    }
  }
}

void declare_outputs(GraphModel& model) {
  Graph& graph = model.graph;
  for (std::size_t i = 0; i < graph.outputs.size(); ++i) {
    const std::string name = fmt::format("output{}", i);
    if (graph.outputs[i].name == name) continue;
    rename_value(graph, name, fmt::format("{}_before_{}", name, graph.outputs[i].name));
    rename_value(graph, std::string(graph.outputs[i].name), name);
  }
  const Inference inference = infer_shapes(model);
  for (ValueInfo& output : graph.outputs) output.type = inference.types.at(&graph).at(output.name);
}

}  // namespace tercel
