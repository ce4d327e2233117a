#include <fmt/core.h>

#include <unordered_set>

#include "backends/tensorrt/legalise/rewrites.h"
#include "base/digest.h"
#include "graph/edit.h"
#include "passes/scope.h"

namespace tercel::tensorrt {
namespace {

constexpr std::size_t kLongestName = 96;

/// Its start, and a digest that keeps it apart from the others.
std::string shortened(const std::string& name) {
  constexpr std::size_t kDigits = 16;
  std::size_t kept = kLongestName - kDigits - 1;
  while (kept > 0 && (name[kept] & 0xC0) == 0x80) --kept;  // Not inside a character.
  return fmt::format("{}_{}", name.substr(0, kept), fingerprint({name}).substr(0, kDigits));
}

}  // namespace

void separate_outputs(GraphModel& model) {
  int graphs = 0;
  std::unordered_set<std::string> given;  // In any graph: the two branches of an If must not share a name.
  for_each_graph(model.graph, [&](Graph& graph) {
    std::unordered_set<std::string> computed;
    for (const Node& node : graph.nodes) computed.insert(node.outputs.begin(), node.outputs.end());
    std::vector<ValueInfo> outputs = graph.outputs;
    const bool is_main = &graph == &model.graph;
    GraphBuilder builder(std::move(graph), fmt::format("output{}", graphs++));
    std::vector<std::pair<std::string, std::string>> constants;
    for (ValueInfo& output : outputs) {
      if (computed.contains(output.name) && given.insert(output.name).second) continue;
      const std::string copy = builder.node("Identity", {output.name});
      if (is_main && !computed.contains(output.name)) constants.emplace_back(output.name, copy);
      output.name = copy;
    }
    graph = std::move(builder).graph();
    graph.outputs = std::move(outputs);
    // The main graph's outputs keep their names, so there it is the constant that gets another.
    for (const auto& [name, copy] : constants) {
      if (std::ranges::count(graph.constants, name, &Constant::name) == 0) continue;
      rename_value(graph, name, copy + "_value");
      rename_value(graph, copy, name);
    }
  });
}

void shorten_names(GraphModel& model) {
  std::unordered_set<std::string> ports;
  for (const auto* values : {&model.graph.inputs, &model.graph.outputs}) {
    for (const ValueInfo& value : *values) ports.insert(value.name);
  }
  const auto shorten = [&](std::string& name) {
    if (name.size() > kLongestName && !ports.contains(name)) name = shortened(name);
  };
  for_each_graph(model.graph, [&](Graph& graph) {
    for (auto* values : {&graph.inputs, &graph.outputs, &graph.annotations}) {
      for (ValueInfo& value : *values) shorten(value.name);
    }
    for (Constant& constant : graph.constants) shorten(constant.name);
    for (Node& node : graph.nodes) {
      shorten(node.name);
      std::ranges::for_each(node.inputs, shorten);
      std::ranges::for_each(node.outputs, shorten);
    }
  });
}

}  // namespace tercel::tensorrt
