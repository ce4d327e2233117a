#pragma once

#include "predict/step.h"

// Ultralytics' `val` pads a picture differently from its `predict`, and by the other pictures of its batch.

namespace tercel {

/// The input size for each of a dataset's pictures, which come in order of their height over their width. Each batch
/// gets the shape of its least elongated picture.
std::vector<Size> plan_canvases(const Step& step, std::span<const Size> pictures, std::size_t batch);

/// As `plan_geometry`, for a picture with this canvas.
bool plan_validation_geometry(const Step& step, Size canvas, Result& result);

}  // namespace tercel
