#pragma once

#include <optional>
#include <span>
#include <vector>

#include "sparse/branch.h"
#include "sparse/decoder.h"
#include "spec/candidates.h"

namespace tercel {

/// Finishes a detector from the outputs of its trunk, at the anchors whose score passes. Those that are maps have their
/// channels last. It is immutable.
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

  /// For one picture of the trunk's batch. It gives the anchors that score above `conf`, and perhaps a few just below.
  /// The result borrows `trunk` and `arena`.
  HeadValues finish(std::span<const Tensor> trunk, std::int64_t picture, float conf, cpu::Arena& arena,
                    int threads) const;
};

}  // namespace tercel
