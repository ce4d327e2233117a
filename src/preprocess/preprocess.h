#pragma once

#include "base/tensor.h"
#include "spec/recipe.h"
#include "tercel/image.h"
#include "tercel/image_info.h"

namespace tercel {

/// Where a picture of this size lands in the model's input. It touches no pixels.
ImageInfo plan_input(const Recipe& recipe, Size source);
/// The same for a picture that has been through other steps, such as a crop.
ImageInfo plan_input(const Recipe& recipe, const ImageInfo& start);

/// Throws an Error of kind `input` unless the picture has a multispectral model's bands, or neither has any.
void check_channels(const Image& image, const Recipe& recipe);

/// Writes every element of one picture's input, padding included, in a single pass. `geometry` is the plan for this
/// picture, and `target` has the recipe's type and layout at `geometry.size()`, without the batch axis.
void preprocess(const Image& image, const Recipe& recipe, const ImageInfo& geometry, const Tensor& target);

/// The same for a picture that has the input's size already: float32 planes from 0 to 1, red first.
void preprocess(const Tensor& planes, const Recipe& recipe, const Tensor& target);

}  // namespace tercel
