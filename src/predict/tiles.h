#pragma once

#include <vector>

#include "predict/step.h"
#include "tercel/result.h"

namespace tercel {

/// The fewest tiles that cover the picture with that overlap, evenly spaced, row by row. None if one would be all of
/// it.
std::vector<Rect> plan_tiles(Size picture, const Tiling& tiling);

/// Completes a result that has its `image`, from the step's tiles and one view of the whole picture.
void predict_tiled(Result& result, const Step& step);

}  // namespace tercel
