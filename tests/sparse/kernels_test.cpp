#include "sparse/kernels.h"

#include <cmath>

#include "support/instruction_sets.h"
#include "support/testing.h"

namespace tercel::test {
namespace {

using kernels::Activation;
using kernels::kPanel;

Tensor noise(std::size_t count, Random& random, double largest) {
  Tensor tensor(ElementType::float32, {static_cast<std::int64_t>(count)});
  for (float& value : tensor.elements<float>()) value = static_cast<float>(random.real(-largest, largest));
  return tensor;
}

double expected_output(const kernels::PackedWeights& layer, const float* const* taps, std::size_t output) {
  double sum = layer.bias.elements<const float>()[output];
  for (std::size_t i = 0; i < layer.taps * layer.inputs; ++i) {
    const std::size_t weight = (output / kPanel * layer.taps * layer.inputs + i) * kPanel + output % kPanel;
    sum +=
        static_cast<double>(layer.weights.elements<const float>()[weight]) * taps[i / layer.inputs][i % layer.inputs];
  }
  if (layer.activation == Activation::silu) return sum / (1 + std::exp(-sum));
  return layer.activation == Activation::relu ? std::max(sum, 0.0) : sum;
}

TEST(SparseKernels, ConvolveAsAPlainLoopDoesAtAnyCountOfPixelsAndChannels) {
  for_each_instruction_set([] {
    for_seeds(40, [](Random& random) {
      const auto count = [&](int most) { return static_cast<std::size_t>(random.integer(1, most)); };
      kernels::PackedWeights layer{count(9), count(20), count(100), static_cast<Activation>(random.integer(0, 2))};
      const std::size_t pitch = kernels::padded_outputs(layer.outputs);
      layer.weights = noise(pitch * layer.taps * layer.inputs, random, 1);
      layer.bias = noise(pitch, random, random.integer(0, 1) == 0 ? 1 : 200);  // Past where exp overflows.

      const std::size_t pixels = count(20);
      const Tensor input = noise(pixels * layer.taps * layer.inputs, random, 1);
      const Tensor output = noise(pixels * pitch, random, 1);
      std::vector<const float*> from(pixels * layer.taps);
      std::vector<float*> to(pixels);
      for (std::size_t i = 0; i < from.size(); ++i) from[i] = &input.elements<const float>()[i * layer.inputs];
      for (std::size_t i = 0; i < to.size(); ++i) to[i] = &output.elements<float>()[i * pitch];
      kernels::convolve(layer, from, to);

      for (std::size_t i = 0; i < pixels * layer.outputs; ++i) {
        const double expected = expected_output(layer, &from[i / layer.outputs * layer.taps], i % layer.outputs);
        ASSERT_NEAR(to[i / layer.outputs][i % layer.outputs], expected, 1e-5 * std::max(1.0, std::abs(expected)));
      }
    });
  });
}

}  // namespace
}  // namespace tercel::test
