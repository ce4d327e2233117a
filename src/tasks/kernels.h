#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

// The inner loops of postprocessing, for the best instruction set that the CPU has.

namespace tercel::kernels {

/// The columns of a row-major matrix that hold a value above `threshold`, in order.
std::vector<std::uint32_t> columns_above(const float* matrix, std::size_t rows, std::size_t columns, float threshold);

/// out[i] = the sum over k of weights[k] * rows[k * stride + i], for i below `count`.
void weighted_sum(const float* rows, std::size_t stride, const float* weights, std::size_t terms, std::size_t count,
                  float* out);

}  // namespace tercel::kernels
