#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "base/tensor.h"

// A convolution at chosen pixels, for the best instruction set that the CPU has. A pixel's channels are consecutive.

namespace tercel::kernels {

enum class Activation : std::uint8_t { none, relu, silu };

/// Weights are stored for this many outputs together.
inline constexpr std::size_t kPanel = 16;

/// The room that a pixel's outputs take, so that no loop over them needs a tail.
constexpr std::size_t padded_outputs(std::size_t outputs) {
  return (outputs + 2 * kPanel - 1) / (2 * kPanel) * (2 * kPanel);
}

struct PackedWeights {
  std::size_t taps = 1;
  std::size_t inputs = 0;
  std::size_t outputs = 0;
  Activation activation = Activation::none;
  Tensor weights;  ///< [panel, tap, input, kPanel], padded with zeros.
  Tensor bias;     ///< Padded likewise.
};

/// `from` holds, for each pixel of `to`, the channels under each of its taps.
void convolve(const PackedWeights& layer, std::span<const float* const> from, std::span<float* const> to);

}  // namespace tercel::kernels
