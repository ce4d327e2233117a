#include "sparse/kernels.h"

#include <algorithm>
#include <array>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "sparse/kernels.cpp"
#include <hwy/foreach_target.h>  // Includes this file once for each instruction set.
#include <hwy/highway.h>

// After the two above.
#include <hwy/contrib/math/math-inl.h>

HWY_BEFORE_NAMESPACE();
namespace tercel::kernels::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Lanes = hn::CappedTag<float, kPanel>;
using Vector = hn::Vec<Lanes>;

// Six pixels by two vectors of outputs are 12 sums, which with their operands fill the 16 registers of AVX2.
constexpr std::size_t kPixels = 6;
using Tile = std::array<std::size_t, kPixels>;

HWY_INLINE void add_product(float input, Vector first, Vector second, Vector& first_sum, Vector& second_sum) {
  const Vector spread = hn::Set(Lanes(), input);
  first_sum = hn::MulAdd(spread, first, first_sum);
  second_sum = hn::MulAdd(spread, second, second_sum);
}

HWY_INLINE void store(Vector first, Vector second, float* out) {
  hn::StoreU(first, Lanes(), out);
  hn::StoreU(second, Lanes(), out + hn::Lanes(Lanes()));
}

// The sums have names, since the vectors of some instruction sets cannot be in an array.
HWY_NOINLINE void convolve_tile(const PackedWeights& layer, const Tile& tile, std::size_t output,
                                const float* const* from, float* const* to) {
  const Lanes d;
  const auto weights_of = [&](std::size_t index) {
    return layer.weights.elements<const float>().data() + index / kPanel * layer.taps * layer.inputs * kPanel +
           index % kPanel;
  };
  const float* first_weights = weights_of(output);
  const std::ptrdiff_t to_second = weights_of(output + hn::Lanes(d)) - first_weights;
  const float* bias = layer.bias.elements<const float>().data() + output;
  // NOLINTBEGIN(readability-isolate-declaration)
  Vector a0 = hn::LoadU(d, bias), a1 = a0, a2 = a0, a3 = a0, a4 = a0, a5 = a0;
  Vector b0 = hn::LoadU(d, bias + hn::Lanes(d)), b1 = b0, b2 = b0, b3 = b0, b4 = b0, b5 = b0;
  // NOLINTEND(readability-isolate-declaration)

  for (std::size_t tap = 0; tap < layer.taps; ++tap) {
    std::array<const float*, kPixels> pixels{};
    for (std::size_t i = 0; i < kPixels; ++i) pixels[i] = from[tile[i] * layer.taps + tap];
    for (std::size_t input = 0, inputs = layer.inputs; input < inputs; ++input, first_weights += kPanel) {
      const Vector first = hn::LoadU(d, first_weights);
      const Vector second = hn::LoadU(d, first_weights + to_second);
      add_product(pixels[0][input], first, second, a0, b0);
      add_product(pixels[1][input], first, second, a1, b1);
      add_product(pixels[2][input], first, second, a2, b2);
      add_product(pixels[3][input], first, second, a3, b3);
      add_product(pixels[4][input], first, second, a4, b4);
      add_product(pixels[5][input], first, second, a5, b5);
    }
  }
  store(a0, b0, to[tile[0]] + output);
  store(a1, b1, to[tile[1]] + output);
  store(a2, b2, to[tile[2]] + output);
  store(a3, b3, to[tile[3]] + output);
  store(a4, b4, to[tile[4]] + output);
  store(a5, b5, to[tile[5]] + output);
}

void activate(Activation activation, float* values, std::size_t count) {
  constexpr float kLargestExponent = 88;
  const Lanes d;
  for (std::size_t i = 0; activation != Activation::none && i < count; i += hn::Lanes(d)) {
    const Vector x = hn::LoadU(d, values + i);
    if (activation == Activation::relu) {
      hn::StoreU(hn::ZeroIfNegative(x), d, values + i);
    } else {
      hn::StoreU(hn::Div(x, hn::Add(hn::Set(d, 1), hn::Exp(d, hn::Min(hn::Neg(x), hn::Set(d, kLargestExponent))))), d,
                 values + i);
    }
  }
}

void convolve(const PackedWeights& layer, std::span<const float* const> from, std::span<float* const> to) {
  for (std::size_t start = 0; start < to.size(); start += kPixels) {
    Tile tile{};  // The last one repeats a pixel.
    for (std::size_t i = 0; i < kPixels; ++i) tile[i] = std::min(start + i, to.size() - 1);
    for (std::size_t output = 0; output < layer.outputs; output += 2 * hn::Lanes(Lanes()))
      convolve_tile(layer, tile, output, from.data(), to.data());
    for (std::size_t pixel = start; pixel <= tile.back(); ++pixel) activate(layer.activation, to[pixel], layer.outputs);
  }
}

}  // namespace
}  // namespace tercel::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tercel::kernels {

HWY_EXPORT(convolve);

void convolve(const PackedWeights& layer, std::span<const float* const> from, std::span<float* const> to) {
  HWY_DYNAMIC_DISPATCH(convolve)(layer, from, to);
}

}  // namespace tercel::kernels
#endif
