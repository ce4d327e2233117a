// All kernels, for the vocabulary that stands before this. The order is that in which they use each other.

// clang-format off
#include "cpu/kernels/finishing.h"
#include "cpu/kernels/products.h"
#include "cpu/kernels/winograd.h"
#include "cpu/kernels/windows.h"
#include "cpu/kernels/rows.h"
// clang-format on

constexpr Kernels kernels_named(std::string_view name) {
  return {name,     kLanes,  kPanel,     multiply, finish_sums, convolve_tiles, slide,    combine,
          activate, softmax, layer_norm, copy,     convert,     transpose,      keep_busy};
}
