#pragma once

#include <span>
#include <vector>

#include "evaluation/labels.h"
#include "tercel/image_info.h"

namespace tercel {

/// A point of a label, in pixels of the model's input.
inline Point placed(Point share, const ImageInfo& geometry) {
  const Size size = geometry.original_size();
  return geometry.to_current(Point{share.x * size.width, share.y * size.height});
}

/// The labels' polygons, filled on the model's input and shrunk by `ratio`. With `layered`, a pixel that several have
/// stays only in the smallest.
std::vector<Mask> label_masks(std::span<const Label> labels, const ImageInfo& geometry, int ratio, bool layered);

/// Interpolated, and cut at one half.
Mask resized(const Mask& mask, Size canvas);

}  // namespace tercel
