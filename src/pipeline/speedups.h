#pragma once

#include <optional>
#include <string>

#include "formats/model_file.h"
#include "passes/passes.h"
#include "sparse/split.h"

// The rewrites that make a model faster and keep its answer. One that does not apply gives its reason.

namespace tercel {

template <class T>
struct Attempt {
  std::optional<T> value;
  std::string reason;  ///< Why there is none.
};

struct SparseModel {
  SplitModel split;
  HeadLayout layout;  ///< Of what the sparse head gives.
};

/// `metadata` is the file's, completed by the caller.
Attempt<SparseModel> make_sparse(const ModelFile& file, const Metadata& metadata);

/// A fixed-size export that takes other sizes or batches.
Attempt<ModelFile> make_free(const ModelFile& file, FreeAxes axes);

}  // namespace tercel
