#pragma once

#include <string>
#include <unordered_set>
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
  explicit GraphBuilder(std::string name) : graph_{std::move(name)} {}

  std::string input(std::string name, Type type);
  std::string constant(const Tensor& tensor);
  /// A list of int64, as shapes and axes are given.
  std::string integers(const std::vector<std::int64_t>& values);

  std::string node(std::string op_type, std::vector<std::string> inputs, std::vector<Attribute> attributes = {});
  /// For a node with several outputs or another domain. Its empty outputs are named.
  std::vector<std::string> add(Node node);

  void output(std::string value, Type type = {});

  Graph graph() && { return std::move(graph_); }
  /// The graph as a whole model, checked.
  GraphModel model(Opsets opsets) &&;

 private:
  std::string free_name(std::string_view kind);

  Graph graph_;
  std::unordered_set<std::string> names_;
};

}  // namespace tercel
