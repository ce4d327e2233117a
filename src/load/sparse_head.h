#pragma once

#include "load/rewrites.h"
#include "sparse/split.h"

namespace tercel {

struct SparseModel {
  SplitModel split;
  HeadLayout layout;  ///< Of what the sparse head gives, or the tail.
  /// Of an export that holds its NMS: the graph from the raw head on, which is its one input.
  std::optional<GraphModel> tail;
};

/// Splits a detector into a trunk and a sparse head, or gives the reason why not.
Attempt<SparseModel> make_sparse(const ModelFile& file, const Metadata& metadata);

}  // namespace tercel
