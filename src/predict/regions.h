#pragma once

#include <span>
#include <vector>

#include "predict/inference.h"
#include "tercel/region.h"

namespace tercel {

/// A result for each small picture, in its own coordinates. They are sorted into batches, which changes no answer,
/// except that lines of text are padded to the widest of their batch, as PaddleOCR does it.
std::vector<Result> predict_crops(std::span<const Image> crops, const Step& step);

/// Does the work of `Model::predict_regions`.
std::vector<Result> predict_regions(const Image& picture, std::span<const Region> regions, const Step& step);

}  // namespace tercel
