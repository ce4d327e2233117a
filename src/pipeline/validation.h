#pragma once

#include <memory>
#include <span>

#include "pipeline/run.h"

namespace tercel {

/// Runs a dataset's pictures as Ultralytics' `val` does, whose padding differs from prediction's and depends on the
/// others of a `batch`. `pictures` are the sizes of the source's inputs, in order of their height over their width.
Work plan_validation(std::shared_ptr<const Predictor> predictor, PredictOptions options, std::span<const Size> pictures,
                     Scoring scoring);

}  // namespace tercel
