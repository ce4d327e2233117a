#pragma once

#include <string>
#include <vector>

#include "graph/flow.h"
#include "graph/inference/inference.h"
#include "sparse/decoder.h"

namespace tercel {

/// A number that the decoder reads for each anchor.
struct TracedSource {
  struct Channel {
    std::string map;
    std::size_t index;
    bool is_squashed = false;  ///< The head takes its sigmoid before it flattens the map.
  };
  /// Either a channel of a map for each level, in the anchors' order,
  std::vector<Channel> levels;
  /// or a line of a value that does not depend on the picture, such as the anchors' columns. Its elements before the
  /// anchor axis are `outer`, and those after it `inner` of `inner_count`.
  std::string table;
  std::size_t outer = 0;
  std::size_t inner = 0;
  std::size_t inner_count = 1;
  bool varies = true;  ///< The table has an anchor axis.
};

struct Trace {
  Decoder decoder;
  std::vector<TracedSource> sources;
};

/// Follows an output [batch, rows, anchors] back to the maps whose pixels are its anchors, and so proves that each
/// anchor depends on its own pixel alone. Throws an Error that says where that fails.
Trace trace_anchors(const GraphModel& model, const Inference& inference, const Flow& flow, const std::string& output);

}  // namespace tercel
