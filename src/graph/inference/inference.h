#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "graph/graph.h"
#include "graph/inference/fact.h"
#include "symbolic/constraint.h"
#include "tercel/shapes.h"

namespace tercel {

using ValueTypes = std::unordered_map<std::string, Type>;
using Facts = std::unordered_map<std::string_view, Fact>;

struct InferenceOptions : ShapeOptions {
  /// From 1, `trace` gets a line for each merge and guess; from 3, lines for each node.
  int trace_level = 0;
  std::function<void(const std::string& line)> trace;
  /// Taken for these inputs in place of what they declare. Nothing is required of symbols that only these have.
  ValueTypes assumed_inputs;
  /// Called before each node of the main graph. It may change what is known of the node's inputs.
  std::function<void(const Node& node, Facts& facts)> before_node;
};

/// What holds in every run of a model that succeeds.
struct Inference {
  /// Each value of the main graph, and of each subgraph that can run.
  std::map<const Graph*, ValueTypes> types;
  /// The elements of the main graph's small tensors, of which any may be unknown.
  std::unordered_map<std::string, std::vector<Number>> values;
  /// The main graph's inputs as they are to be declared: with a name for each open size.
  ValueTypes inputs;
  /// What the inputs' sizes must satisfy. Conditions on data, and those inside a branch or loop, are not listed.
  std::vector<Constraint> constraints;
  /// For each node that left a type or rank open by itself, its name and why.
  std::vector<std::string> stops;

  /// The elements of one of `values`, if all are known numbers.
  std::optional<Index> integers(const std::string& value) const;
  std::optional<std::vector<double>> reals(const std::string& value) const;
};

/// Throws an Error of kind `model` that names the node if the graph is malformed, or its shapes contradict each other.
/// What the file declares of values other than inputs is not trusted.
Inference infer_shapes(const GraphModel& model, const InferenceOptions& options = {});

/// Writes the inferred types into the model that they came from.
void annotate(GraphModel& model, const Inference& inference);

}  // namespace tercel
