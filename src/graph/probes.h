#pragma once

#include <span>

#include "graph/graph.h"

namespace tercel {

/// A float32 value of a graph that is to be looked at.
struct Probe {
  std::string value;
  bool is_map = false;  ///< It then gets its channels last, as our kernels have them.

  friend bool operator==(const Probe&, const Probe&) = default;
};

/// The model's nodes and constants, as far as they give these outputs in place of its own.
GraphModel with_probes(GraphModel model, std::span<const Probe> probes);

}  // namespace tercel
