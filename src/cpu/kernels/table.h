// All kernels, for the vocabulary that stands before this. The order is that in which they use each other.

// clang-format off
#include "cpu/kernels/finishing.h"
#include "cpu/kernels/products.h"
#include "cpu/kernels/winograd.h"
#include "cpu/kernels/windows.h"
#include "cpu/kernels/rows.h"
// clang-format on

constexpr Kernels kernels_named(std::string_view name) {
  return {name,     kLanes,  kPanel,     multiply, convolve_tiles, slide,    combine,
          activate, softmax, layer_norm, copy,     transpose,      keep_busy};
}
