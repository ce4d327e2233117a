#pragma once

#include <string>
#include <unordered_map>
#include <unordered_set>
#include <utility>
#include <vector>

#include "graph/graph.h"

namespace tercel {

Attribute integer_attribute(std::string name, std::int64_t value);
Attribute integers_attribute(std::string name, std::vector<std::int64_t> values);
Attribute real_attribute(std::string name, float value);
Attribute string_attribute(std::string name, std::string value);
Attribute graph_attribute(std::string name, Graph value);

/// Makes a graph node by node. Values are their names, and the builder gives each new one a name that is free.
class GraphBuilder {
 public:
  /// The graph's name starts the names of its values, which keeps a subgraph's apart from those around it.
  explicit GraphBuilder(std::string name) : graph_{name}, scope_(std::move(name)) {}
  /// Goes on with a graph. Its outputs stay until they are taken.
  GraphBuilder(Graph graph, std::string scope);

  /// Starts the names of the values that follow.
  void set_scope(std::string scope) { scope_ = std::move(scope); }

  std::string input(std::string name, Type type);
  /// A small tensor is copied, once for all that equal it. A larger one is shared, and must own its elements.
  std::string constant(const Tensor& tensor);
  /// A list of int64, as shapes and axes are given.
  std::string integers(const std::vector<std::int64_t>& values);

  std::string node(std::string op_type, std::vector<std::string> inputs, std::vector<Attribute> attributes = {});
  /// For a node with several outputs or another domain. Its empty outputs are named.
  std::vector<std::string> add(Node node);

  void output(std::string value, Type type = {});
  /// Removes the outputs, and gives their names.
  std::vector<std::string> take_outputs();
  /// Removes the nodes, so that they can be added again in another form. Their outputs' names stay taken.
  std::vector<Node> take_nodes() { return std::exchange(graph_.nodes, {}); }
  /// Gives the output of a node that was taken to `value`, which the last node gives and nothing reads yet.
  void stand_in(const std::string& value, const std::string& output);
  /// A name that no value has, and that none will be given.
  std::string free_name(std::string_view kind);

  std::size_t node_count() const { return graph_.nodes.size(); }

  Graph graph() && { return std::move(graph_); }
  /// The graph as a whole model, checked.
  GraphModel model(Opsets opsets) &&;

 private:
  Graph graph_;
  std::string scope_;
  std::unordered_map<std::string, std::string> small_constants_;  // Names, by content.
  std::unordered_set<std::string> names_;
};

}  // namespace tercel
