#pragma once

#include "graph/graph.h"

namespace tercel::imx {

inline constexpr std::string_view kQuantizerDomain = "mct_quantizers";
inline constexpr std::string_view kNmsDomain = "EdgeMDT";

/// Replaces the nodes of those domains. The quantisers round floats to a grid, and the result stays in floats.
void lower_operators(GraphModel& model);

}  // namespace tercel::imx
