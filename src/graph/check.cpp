#include "graph/check.h"

#include <algorithm>
#include <memory_resource>
#include <numeric>
#include <queue>
#include <unordered_map>
#include <unordered_set>

#include "base/error.h"

namespace tercel {
namespace {

using Names = std::unordered_set<std::string_view>;
using Sources = std::pmr::unordered_map<std::string_view, std::size_t>;  ///< The node that gives each value.

Names defined_in(const Graph& graph) {
  Names names(graph.nodes.size() + graph.constants.size());
  for (const ValueInfo& input : graph.inputs) names.insert(input.name);
  for (const Constant& constant : graph.constants) names.insert(constant.name);
  for (const ValueInfo& constant : graph.sparse_constants) names.insert(constant.name);
  for (const Node& node : graph.nodes) {
    for (const std::string& output : node.outputs) {
      if (!output.empty() && !names.insert(output).second) {
        fail(ErrorKind::model, "{}: the value '{}' already has another source", node.describe(), output);
      }
    }
  }
  return names;
}

/// Its inputs, and what its subgraphs take from outside themselves.
std::vector<std::string_view> read_by(const Node& node) {
  std::vector<std::string_view> names(node.inputs.begin(), node.inputs.end());
  for (const Attribute& attribute : node.attributes) {
    for (const Graph& subgraph : attribute.graphs) {
      const Names own = defined_in(subgraph);
      const auto is_outer = [&](std::string_view name) { return !own.contains(name); };
      for (const Node& inner : subgraph.nodes)
        std::ranges::copy_if(read_by(inner), std::back_inserter(names), is_outer);
      for (const ValueInfo& output : subgraph.outputs) {
        if (is_outer(output.name)) names.emplace_back(output.name);
      }
    }
  }
  std::erase(names, "");
  return names;
}

/// As nearly every file has its nodes.
bool is_in_order(const Graph& graph, const Sources& source_of) {
  for (std::size_t i = 0; i < graph.nodes.size(); ++i) {
    for (const std::string_view name : read_by(graph.nodes[i])) {
      const auto source = source_of.find(name);
      if (source != source_of.end() && source->second >= i) return false;
    }
  }
  return true;
}

void check_graph(const Graph& graph, std::vector<Names>& scopes) {
  scopes.push_back(defined_in(graph));
  const auto is_defined = [&](const std::string& name) {
    return std::ranges::any_of(scopes, [&](const Names& scope) { return scope.contains(name); });
  };
  for (const Node& node : graph.nodes) {
    for (const std::string& input : node.inputs) {
      if (!input.empty() && !is_defined(input))
        fail(ErrorKind::model, "{}: nothing gives its input '{}'", node.describe(), input);
    }
    for (const Attribute& attribute : node.attributes) {
      for (const Graph& subgraph : attribute.graphs) check_graph(subgraph, scopes);
    }
  }
  for (const ValueInfo& output : graph.outputs) {
    if (!is_defined(output.name))
      fail(ErrorKind::model, "nothing gives the output '{}' of the graph '{}'", output.name, graph.name);
  }
  execution_order(graph);
  scopes.pop_back();
}

}  // namespace

void check_structure(const GraphModel& model) {
  std::vector<Names> scopes;
  check_graph(model.graph, scopes);
  for (const Function& function : model.functions) {
    concerning(fmt::format("the function '{}'", function.name), ErrorKind::model,
               [&] { check_graph(function.body, scopes); });
  }
}

std::vector<std::size_t> execution_order(const Graph& graph) {
  const std::size_t count = graph.nodes.size();
  std::pmr::monotonic_buffer_resource arena;  // Keeps a large table's entries together.
  Sources source_of(count, &arena);
  for (std::size_t i = 0; i < count; ++i) {
    for (const std::string& output : graph.nodes[i].outputs) source_of.emplace(output, i);
  }
  std::vector<std::size_t> order;
  if (is_in_order(graph, source_of)) {
    order.resize(count);
    std::iota(order.begin(), order.end(), 0);
    return order;
  }

  std::vector<std::vector<std::size_t>> readers(count);
  std::vector<std::size_t> waiting_for(count);
  std::priority_queue<std::size_t, std::vector<std::size_t>, std::greater<>> ready;
  for (std::size_t i = 0; i < count; ++i) {
    for (const std::string_view name : read_by(graph.nodes[i])) {
      const auto source = source_of.find(name);
      if (source == source_of.end()) continue;
      readers[source->second].push_back(i);
      ++waiting_for[i];
    }
    if (waiting_for[i] == 0) ready.push(i);
  }

  while (!ready.empty()) {
    order.push_back(ready.top());
    ready.pop();
    for (const std::size_t reader : readers[order.back()]) {
      if (--waiting_for[reader] == 0) ready.push(reader);
    }
  }
  if (order.size() == count) return order;

  // What is left may only lie behind the cycle. Going back through it must come round to a node that is on it.
  const auto is_stuck = [&](std::string_view name) {
    return source_of.contains(name) && waiting_for[source_of[name]] > 0;
  };
  std::vector<bool> seen(count);
  std::size_t at = std::ranges::max_element(waiting_for) - waiting_for.begin();
  while (true) {
    const std::vector<std::string_view> inputs = read_by(graph.nodes[at]);
    const std::string_view input = *std::ranges::find_if(inputs, is_stuck);
    if (seen[at])
      fail(ErrorKind::model, "{} is on a cycle: its input '{}' depends on its output", graph.nodes[at].describe(),
           input);
    seen[at] = true;
    at = source_of[input];
  }
}

}  // namespace tercel
