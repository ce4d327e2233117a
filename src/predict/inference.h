#pragma once

#include <span>

#include "media/frame.h"
#include "predict/step.h"
#include "tercel/result.h"

// Pictures through one network. A failure becomes the `error` of the results that it hits.

namespace tercel {

/// A result with the frame's picture as its `image`.
Result decoded(Frame frame, const Recipe& recipe);

/// Sets the `geometry` of a result that has its `image`. False if that failed.
bool plan_geometry(const Recipe& recipe, Result& result);

/// Completes results that have their `image` and `geometry`. Neighbours with the same input size share an inference, up
/// to `most` of them, or as many as the model's batch is fixed at.
void infer_in_batches(std::span<Result* const> pictures, const Step& step, std::size_t most);

/// The result with only its source and, as its `error`, the exception being handled.
Result failed(const Result& result, ErrorKind kind = ErrorKind::internal);

}  // namespace tercel
