#pragma once

#include <functional>
#include <string>
#include <unordered_map>
#include <unordered_set>

#include "graph/expr.h"
#include "graph/inference/inference.h"

namespace tercel {

/// What is known of the values that the nodes of one graph can read: its own, and those of the graphs around it.
class Scope {
 public:
  /// It borrows all three. `outer` is null for the main graph.
  Scope(const Graph& graph, const Inference& inference, const Scope* outer);

  /// Of kind `unknown` if nothing is known.
  const Type& type(const std::string& value) const;
  ElementType element(const std::string& value) const { return type(value).element; }
  std::optional<std::size_t> rank(const std::string& value) const;
  /// Null if it is not one.
  const Constant* constant(const std::string& value) const;
  /// Its elements, if it is a constant of integers, or a small tensor that follows from constants and fixed sizes.
  std::optional<Index> integers(const std::string& value) const;
  /// Whether it depends on the elements of an input, and not just on shapes.
  bool is_data(const std::string& value) const;
  /// Of a subgraph of one of these nodes.
  Scope inner(const Graph& subgraph) const { return {subgraph, *inference_, this}; }

 private:
  const Inference* inference_;
  const ValueTypes* types_ = nullptr;
  const Scope* outer_;
  std::unordered_set<std::string> data_;
  std::unordered_map<std::string, const Constant*> constants_;
  std::unordered_map<std::string, const Index*> lists_;  // That Constant nodes state as attributes.
};

/// Calls `visit` for each node, those of subgraphs included.
void for_each_node(const GraphModel& model, const std::function<void(const Node&, const Scope&)>& visit);

/// A node that is on its way into a new graph.
struct NodeSite {
  Node& node;
  const Scope& scope;
  GraphBuilder& builder;

  bool has_input(std::size_t index) const { return index < node.inputs.size() && !node.inputs[index].empty(); }
  Expr input(std::size_t index) const { return {builder, node.inputs.at(index)}; }
  ElementType element(std::size_t input) const { return scope.element(node.inputs.at(input)); }

  bool has_output(std::size_t index) const { return index < node.outputs.size() && !node.outputs[index].empty(); }
  /// For an output after the first of a node that is replaced. It does nothing for one that is left out.
  void give(std::size_t output, const Expr& value) const;
};

/// May change the node, and add others before it. If it gives a value, which must be that of the last node that it
/// added, the node goes and that takes the place of its first output.
using NodeRewrite = std::function<std::optional<Expr>(const NodeSite& site)>;

/// For each node, those of subgraphs included. `name` starts the names of new values.
void rewrite_nodes(GraphModel& model, std::string_view name, const NodeRewrite& rewrite);

/// Calls `visit` for a graph, and then for each of its subgraphs.
void for_each_graph(Graph& graph, const std::function<void(Graph&)>& visit);

void set_attribute(Node& node, Attribute attribute);
void erase_attribute(Node& node, std::string_view name);
/// Null if it has none of that name.
const Attribute* find_attribute(const Node& node, std::string_view name);

}  // namespace tercel
