#include <algorithm>
#include <map>
#include <tuple>
#include <unordered_map>
#include <utility>

#include "base/error.h"
#include "base/limits.h"
#include "graph/check.h"
#include "passes/passes.h"
#include "passes/scope.h"

namespace tercel {
namespace {

/// A function's body, with the names and attributes of one call.
class Call {
 public:
  Call(const Function& function, const Node& caller, std::string prefix)
      : function_(function), caller_(caller), prefix_(std::move(prefix)) {
    const std::vector<ValueInfo>& inputs = function.body.inputs;
    for (std::size_t i = 0; i < inputs.size(); ++i)
      arguments_[inputs[i].name] = i < caller.inputs.size() ? caller.inputs[i] : "";
  }

  std::vector<Node> nodes() const {
    Graph body = function_.body;
    for_each_graph(body, [&](Graph& graph) { bind(graph); });
    for (std::size_t i = 0; i < caller_.outputs.size(); ++i) {
      if (!caller_.outputs[i].empty())
        body.nodes.push_back({"Identity", {body.outputs.at(i).name}, {caller_.outputs[i]}});
    }
    return std::move(body.nodes);
  }

 private:
  void rename(std::string& name) const {
    if (const auto argument = arguments_.find(name); argument != arguments_.end()) {
      name = argument->second;
    } else if (!name.empty()) {
      name.insert(0, prefix_);
    }
  }

  /// Null if neither the caller nor the function gives it.
  const Attribute* given(const std::string& name) const {
    if (const Attribute* stated = find_attribute(caller_, name)) return stated;
    const auto found = std::ranges::find(function_.defaults, name, &Attribute::name);
    return found == function_.defaults.end() ? nullptr : &*found;
  }

  void bind(Graph& graph) const {
    for (auto* values : {&graph.inputs, &graph.outputs, &graph.annotations}) {
      for (ValueInfo& value : *values) rename(value.name);
    }
    for (Constant& constant : graph.constants) rename(constant.name);
    for (Node& node : graph.nodes) bind(node);
  }

  void bind(Node& node) const {
    if (!node.name.empty()) node.name.insert(0, prefix_);
    for (std::string& name : node.inputs) rename(name);
    for (std::string& name : node.outputs) rename(name);
    for (const Attribute& attribute : std::exchange(node.attributes, {})) {
      const Attribute* value = attribute.reference.empty() ? &attribute : given(attribute.reference);
      if (value == nullptr) continue;
      if (value != &attribute && !value->graphs.empty())
        fail(ErrorKind::model, "{} hands a graph to its function, which Tercel does not expand", caller_.describe());
      node.attributes.emplace_back(*value).name = attribute.name;
    }
  }

  const Function& function_;
  const Node& caller_;
  std::string prefix_;
  std::unordered_map<std::string, std::string> arguments_;
};

class Inliner {
 public:
  explicit Inliner(const std::vector<Function>& functions) {
    for (const Function& function : functions)
      functions_.try_emplace({canonical_domain(function.domain), function.name, function.overload}, &function);
  }

  std::vector<Node> expanded(std::vector<Node> nodes, std::size_t depth) {
    limits::kNesting.check(depth, "a chain of functions that call each other");
    limits::kNodes.check(visited_ += nodes.size(), "its graph with the functions expanded");
    std::vector<Node> result;
    for (Node& node : nodes) {
      const auto function = functions_.find({canonical_domain(node.domain), node.op_type, node.overload});
      if (function != functions_.end()) {
        const Call call(*function->second, node, fmt::format("{}_call{}/", node.op_type, calls_++));
        std::ranges::move(expanded(call.nodes(), depth + 1), std::back_inserter(result));
        continue;
      }
      for (Attribute& attribute : node.attributes) {
        for (Graph& subgraph : attribute.graphs) subgraph.nodes = expanded(std::move(subgraph.nodes), depth + 1);
      }
      result.push_back(std::move(node));
    }
    return result;
  }

 private:
  /// By domain, name and overload.
  std::map<std::tuple<std::string_view, std::string_view, std::string_view>, const Function*> functions_;
  std::size_t visited_ = 0;
  std::size_t calls_ = 0;
};

}  // namespace

void inline_functions(GraphModel& model) {
  if (model.functions.empty()) return;
  for (const Function& function : model.functions) {
    for (const auto& [domain, version] : function.opsets) {
      // ONNX requires that a function's operators are the same in its own sets as in the model's.
      if (!canonical_domain(domain).empty()) model.opsets.try_emplace(domain, version);
    }
  }
  model.graph.nodes = Inliner(model.functions).expanded(std::move(model.graph.nodes), 0);
  model.functions.clear();
  check_structure(model);
}

}  // namespace tercel
