#pragma once

#include "cpu/layers/convolution.h"

namespace tercel::cpu {

/// A network's first layer. It reads the picture's planes as preprocessing writes them, and gives a map.
class PlanarConvolution {
 public:
  static bool suits(const ConvolutionShape& shape);

  PlanarConvolution(const Kernels& kernels, const Filters& filters);

  /// `planes` is float32, and `out` has the shape that `output_for` gives for it.
  void run(const Tensor& planes, const Map& out, Workspace& workspace) const;

 private:
  const Kernels& kernels_;
  ConvolutionShape shape_;
  std::vector<float> bias_;
  std::shared_ptr<float> weights_;
};

}  // namespace tercel::cpu
