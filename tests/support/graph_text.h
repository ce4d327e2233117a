#pragma once

#include <string>
#include <string_view>

#include "graph/graph.h"

// A graph as text, for tests and debugging. It shows the structure, and leaves out large constants, tensor attributes'
// elements and all that Tercel does not interpret.
//
//   input x: float32[N, 3]
//   const axes: int64[1] = [1]
//   y = ReduceSum(x, axes, keepdims=0)
//   z = If(c, then_branch={ output x }, else_branch={ a = com.microsoft.Gelu(x) output a })
//   output y: float32[N]
//
// Line ends are spaces. A name with unusual characters goes in double quotes, and so does one that is empty.

namespace tercel {

std::string to_text(const Graph& graph);

/// Reads tensor types, and attributes that are numbers, strings, lists of numbers or graphs. Throws an Error of kind
/// `argument` that quotes the place.
Graph parse_graph(std::string_view text);

}  // namespace tercel
