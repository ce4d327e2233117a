#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "sparse/branch.h"
#include "sparse/decoder.h"
#include "spec/candidates.h"

namespace tercel {

/// Finishes a detector from the outputs of its trunk, at the anchors whose score passes. It is immutable.
struct SparseHead {
  struct Part {
    Branch branch;
    std::size_t input;  ///< Among the trunk's outputs.
    std::size_t level;
  };

  /// The classes' logits are consecutive channels of an output of the trunk.
  struct Level {
    std::size_t scores;
    std::size_t first_channel;
  };

  struct Source {
    struct Channel {
      std::size_t part;
      std::size_t index;
    };
    std::vector<Channel> levels;  ///< Empty for a table, whose fields are those of TracedSource.
    std::size_t table = 0;
    std::size_t outer = 0;
    std::size_t inner = 0;
    std::size_t inner_count = 1;
    bool varies = true;
  };

  std::vector<Level> levels;
  std::vector<Part> parts;
  std::optional<std::size_t> prototypes;  ///< The last part, which belongs to no level.
  std::size_t prototype_channels = 0;
  std::size_t classes = 0;
  std::vector<Source> sources;
  Decoder decoder;

  /// How the runtime can compute a part on the whole map.
  struct DenseRoute {
    /// It is taken where a part would have to do more than this share of that work.
    double from_share = 1;
    /// Gives `use` the part's output, [channels, height, width], which lasts until that returns.
    std::function<void(std::size_t part, const Tensor& input, const std::function<void(const Tensor&)>& use)> run;
  };

  /// For one picture of the trunk's batch. It gives the anchors that score above `conf`, and perhaps a few just below.
  /// The result borrows `trunk` and `dense`.
  HeadValues finish(std::span<const Tensor> trunk, std::int64_t picture, float conf, const DenseRoute& dense) const;
};

}  // namespace tercel
