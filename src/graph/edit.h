#pragma once

#include <string>
#include <vector>

#include "graph/graph.h"

// Small changes to a graph, which importers and passes share.

namespace tercel {

/// The names that a node reads, those that its subgraphs take from outside included.
std::vector<std::string> reads_of(const Node& node);

/// Removes the nodes and constants that no output needs, and puts the other nodes in an order in which they can run.
void prune(Graph& graph);

/// The declared sizes of its one input, which has four axes. Throws if it has no such input.
Dims& picture_input(Graph& graph);

/// Gives a value another name wherever it stands. The name must be free.
void rename_value(Graph& graph, const std::string& from, const std::string& to);

/// Names the outputs output0, output1 and so on, and declares their types from shape inference. Throws if the graph's
/// shapes contradict each other.
void declare_outputs(GraphModel& model);

}  // namespace tercel
