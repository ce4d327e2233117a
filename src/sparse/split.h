#pragma once

#include <vector>

#include "graph/inference/inference.h"
#include "sparse/head.h"

namespace tercel {

struct SplitModel {
  /// What has to be computed everywhere: up to the branches' inputs, the classes' logits, and tables.
  GraphModel trunk;
  SparseHead head;
};

/// Splits a detector whose first output is [batch, 4 + classes + extras, anchors], and whose second, if it has one, is
/// mask prototypes. It goes by data flow alone. Throws an Error that says why, if it cannot prove the split or if
/// nothing would be saved.
SplitModel split_head(const GraphModel& model, const Inference& inference);

}  // namespace tercel
