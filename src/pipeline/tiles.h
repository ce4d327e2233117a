#pragma once

#include <vector>

#include "pipeline/job.h"
#include "tercel/result.h"

namespace tercel {

/// The fewest tiles that cover the picture with that overlap, evenly spaced, row by row. None if one would be all of
/// it.
std::vector<Rect> plan_tiles(Size picture, const Tiling& tiling);

/// Completes a result that has its `image`, from the job's tiles and one view of the whole picture.
void predict_tiled(Result& result, const Job& job);

}  // namespace tercel
