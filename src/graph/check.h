#pragma once

#include <cstddef>
#include <vector>

#include "graph/graph.h"

namespace tercel {

/// Throws an Error of kind `model`, naming the node, unless every value has one source, every use finds one, and no
/// graph has a cycle. Nodes may stand in any order. Operators and shapes are for shape inference to judge.
void check_structure(const GraphModel& model);

/// The indices of the nodes, each after those that it or its subgraphs read from, and otherwise as they stand.
/// Throws for a cycle.
std::vector<std::size_t> execution_order(const Graph& graph);

}  // namespace tercel
