#pragma once

#include "spec/recipe.h"

namespace tercel {

/// Whether the picture is stretched over the whole input by a bilinear filter whose results are not rounded to bytes.
bool resizes_as_floats(const Recipe& recipe, const ImageInfo& geometry);

/// Does that as PyTorch's `interpolate` does, and writes the elements of one picture.
void write_resized_floats(const Image& image, const Recipe& recipe, const ImageInfo& geometry, const Tensor& target);

}  // namespace tercel
