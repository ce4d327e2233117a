#pragma once

#include <cstddef>
#include <cstdint>

#include "tercel/api.h"
#include "tercel/image.h"

// The frames of cameras and hardware decoders, as pictures.

namespace tercel {

/// One plane of a frame. `row_stride` is in bytes, and 0 means that rows follow each other with no gap.
struct Plane {
  const std::uint8_t* pixels = nullptr;
  std::ptrdiff_t row_stride = 0;
};

/// What the numbers stand for. The first is what OpenCV assumes; HD video is mostly the second, and JPEG the third.
enum class YuvColors : std::uint8_t { bt601, bt709, bt601_full_range, bt709_full_range };

/// A new BGR picture. Chroma has half the width and height, rounded up, with U and V in turn.
TERCEL_API Image from_nv12(Plane y, Plane uv, Size size, YuvColors colors = YuvColors::bt601);

/// The same, with a plane for each.
TERCEL_API Image from_i420(Plane y, Plane u, Plane v, Size size, YuvColors colors = YuvColors::bt601);

}  // namespace tercel
