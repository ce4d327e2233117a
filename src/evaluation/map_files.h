#pragma once

#include "base/file.h"
#include "tercel/result.h"

// The labels of semantic and depth datasets. Errors name the file.

namespace tercel {

PixelMap<std::uint16_t> read_class_map(const fs::path& png);

/// In metres, from a PNG that holds `scale` for one, or from NumPy's array of floats.
PixelMap<float> read_depth_map(const fs::path& file, double scale);

}  // namespace tercel
