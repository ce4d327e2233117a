#pragma once

#include <span>

#include "media/frames.h"
#include "pipeline/job.h"
#include "tercel/result.h"

// The way of pictures through a model. A failure becomes the `error` of the results that it hits.

namespace tercel {

/// With the frame's picture as its `image`.
Result decoded(Frame frame, const Recipe& recipe);

/// Sets the `geometry` of a result that has its `image`. False if that failed.
bool plan_geometry(const Recipe& recipe, Result& result);

/// Completes results that have their `image` and `geometry`. Neighbours with the same input size share a pass, up to
/// `most` of them, or as many as the model's batch is fixed at.
void run_in_batches(std::span<Result* const> pictures, const Job& job, std::size_t most);

/// What is left of a result when the exception being handled has ended it.
Result failed(const Result& result, ErrorKind kind);

}  // namespace tercel
