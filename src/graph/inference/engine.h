#pragma once

#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "graph/inference/fact.h"
#include "graph/inference/inference.h"
#include "graph/inference/symbols.h"
#include "graph/onnx/external_data.h"

namespace tercel {

using Attributes = std::map<std::string_view, const Attribute*>;

/// The surroundings of one walk through one graph.
struct CallFrame {
  const Opsets* opsets = nullptr;
  const Attributes* arguments = nullptr;  ///< Inside a function: what its attribute references mean.
  const CallFrame* outer = nullptr;       ///< Whose values a subgraph can read.
  std::string prefix;                     ///< Of fresh symbols' names.
  bool conditional = false;               ///< Some runs do not come here, so nothing can be required of all.
  int depth = 0;
  Facts facts;

  const Fact& find(std::string_view name) const;
};

/// Walks a model's graphs, and applies each node's rule.
class Engine {
 public:
  Engine(const GraphModel& model, const InferenceOptions& options);

  Inference run();

  /// The facts of a graph's outputs, from those of its inputs.
  std::vector<Fact> walk(const Graph& graph, std::vector<Fact> inputs, CallFrame frame);
  /// Drops what a walk found, for a graph that turns out not to run.
  void forget(const Graph& graph) { result_.types.erase(&graph); }

  /// Set once a node is wrong in itself, and not only for the shapes that reach it.
  bool found_malformed = false;

  Fact fact_of(const Constant& constant);
  Symbols& symbols() { return symbols_; }
  const InferenceOptions& options() const { return options_; }

 private:
  void spend(std::size_t work);
  void visit(const Node& node, std::size_t index, CallFrame& frame);
  std::vector<Fact> call(const Function& function, const Node& node, const std::string& label, const CallFrame& frame);
  void trace(const Node& node, const CallFrame& frame) const;

  const GraphModel& model_;
  const InferenceOptions& options_;
  Symbols symbols_;
  ExternalFiles external_;
  std::map<std::tuple<std::string_view, std::string_view, std::string_view>, const Function*> functions_;
  std::map<const Graph*, std::vector<std::size_t>> orders_;
  std::size_t work_left_ = 0;
  Inference result_;
};

}  // namespace tercel
