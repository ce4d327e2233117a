#include "passes/scope.h"

#include <fmt/core.h>

#include <algorithm>

#include "graph/constant.h"
#include "graph/edit.h"

namespace tercel {
namespace {

void visit_nodes(const Graph& graph, const Inference& inference, const Scope* outer, const auto& visit) {
  const Scope scope(graph, inference, outer);
  for (const Node& node : graph.nodes) {
    visit(node, scope);
    for (const Attribute& attribute : node.attributes) {
      for (const Graph& subgraph : attribute.graphs) visit_nodes(subgraph, inference, &scope, visit);
    }
  }
}

struct Rewriter {
  const Inference& inference;
  std::string_view name;
  const NodeRewrite& rewrite;
  int graphs = 0;  // Numbered, since a subgraph's names must differ from those around it.

  Graph rewritten(const Graph& graph, const Scope* outer) {
    const Scope scope(graph, inference, outer);
    GraphBuilder builder(graph, fmt::format("{}{}", name, graphs++));
    std::vector<Node> nodes = builder.take_nodes();
    std::unordered_set<std::string> left_out;  // Optional outputs, which the builder names.
    for (std::size_t n = 0; n < nodes.size(); ++n) {
      Node& node = nodes[n];
      for (std::size_t a = 0; a < node.attributes.size(); ++a) {
        node.attributes[a].graphs.clear();
        for (const Graph& subgraph : graph.nodes[n].attributes[a].graphs)
          node.attributes[a].graphs.push_back(rewritten(subgraph, &scope));
      }
      while (!node.outputs.empty() && node.outputs.back().empty()) node.outputs.pop_back();
      if (const std::optional<Expr> value = rewrite({node, scope, builder})) {
        builder.stand_in(value->name(), node.outputs.at(0));
      } else {
        for (std::string& output : node.outputs) {
          if (output.empty()) output = *left_out.insert(builder.free_name("unused")).first;
        }
        builder.add(std::move(node));
      }
    }
    Graph result = std::move(builder).graph();
    for (Node& node : result.nodes)
      std::ranges::replace_if(node.outputs, [&](const std::string& output) { return left_out.contains(output); }, "");
    return result;
  }
};

}  // namespace

Scope::Scope(const Graph& graph, const Inference& inference, const Scope* outer)
    : inference_(&inference), outer_(outer) {
  if (const auto found = inference.types.find(&graph); found != inference.types.end()) types_ = &found->second;
  for (const Constant& constant : graph.constants) constants_.emplace(constant.name, &constant);
  for (const ValueInfo* input : graph.required_inputs()) data_.insert(input->name);
  for (const Node& node : graph.nodes) {
    const bool reads_data = std::ranges::any_of(node.inputs, [&](const std::string& input) { return is_data(input); });
    if (reads_data && !node.is_one_of({"Shape", "Size"})) data_.insert(node.outputs.begin(), node.outputs.end());
    if (!node.is("Constant") || node.attributes.size() != 1 || node.outputs.size() != 1) continue;
    const Attribute& value = node.attributes.front();
    if (value.tensors.size() == 1) constants_.emplace(node.outputs.front(), &value.tensors.front());
    if (value.name.starts_with("value_int")) lists_.emplace(node.outputs.front(), &value.integers);
  }
  data_.erase("");
}

const Type& Scope::type(const std::string& value) const {
  static const Type unknown;
  if (types_ != nullptr && types_->contains(value)) return types_->at(value);
  return outer_ == nullptr ? unknown : outer_->type(value);
}

std::optional<std::size_t> Scope::rank(const std::string& value) const {
  const std::optional<Dims>& shape = type(value).shape;
  return shape ? std::optional(shape->size()) : std::nullopt;
}

const Constant* Scope::constant(const std::string& value) const {
  if (constants_.contains(value)) return constants_.at(value);
  return outer_ == nullptr ? nullptr : outer_->constant(value);
}

std::optional<Index> Scope::integers(const std::string& value) const {
  if (constants_.contains(value)) return integer_elements(*constants_.at(value));
  if (lists_.contains(value)) return *lists_.at(value);
  return outer_ == nullptr ? inference_->integers(value) : outer_->integers(value);
}

bool Scope::is_data(const std::string& value) const {
  return data_.contains(value) || (outer_ != nullptr && outer_->is_data(value));
}

void NodeSite::give(std::size_t output, const Expr& value) const {
  if (has_output(output)) builder.add({"Identity", {value.name()}, {node.outputs[output]}});
}

void for_each_node(const GraphModel& model, const std::function<void(const Node&, const Scope&)>& visit) {
  visit_nodes(model.graph, infer_shapes(model), nullptr, visit);
}

void rewrite_nodes(GraphModel& model, std::string_view name, const NodeRewrite& rewrite) {
  const Inference inference = infer_shapes(model);
  model.graph = Rewriter{inference, name, rewrite}.rewritten(model.graph, nullptr);
  prune(model.graph);
}

void for_each_graph(Graph& graph, const std::function<void(Graph&)>& visit) {
  visit(graph);
  for (Node& node : graph.nodes) {
    for (Attribute& attribute : node.attributes) {
      for (Graph& subgraph : attribute.graphs) for_each_graph(subgraph, visit);
    }
  }
}

void set_attribute(Node& node, Attribute attribute) {
  erase_attribute(node, attribute.name);
  node.attributes.push_back(std::move(attribute));
}

void erase_attribute(Node& node, std::string_view name) {
  std::erase_if(node.attributes, [&](const Attribute& attribute) { return attribute.name == name; });
}

const Attribute* find_attribute(const Node& node, std::string_view name) {
  const auto found = std::ranges::find(node.attributes, name, &Attribute::name);
  return found == node.attributes.end() ? nullptr : &*found;
}

}  // namespace tercel
