#pragma once

#include <cstdint>
#include "base/tensor.h"

namespace tercel {

/// What a vision transformer adds to its tokens.
struct Positions {
  Tensor of_class;    ///< [width].
  Tensor of_patches;  ///< [patches, width].
};

/// From a table, [1, 1 + side * side, width], for another grid of patches. The resize is PyTorch's bicubic one.
Positions resized_positions(const Tensor& table, std::int64_t rows, std::int64_t columns, bool antialiases);

}  // namespace tercel
