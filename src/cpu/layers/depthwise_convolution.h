#pragma once

#include "cpu/layers/convolution.h"

namespace tercel::cpu {

/// A convolution in which each input is a group. If that has several outputs, the inputs are first repeated.
class DepthwiseConvolution final : public Convolution {
 public:
  static bool suits(const ConvolutionShape& shape) {
    return shape.groups == shape.inputs && (shape.groups > 1 || shape.outputs == 1) && !shape.window.is_transposed();
  }

  DepthwiseConvolution(const Kernels& kernels, const Filters& filters);

  /// Its addends are not enlarged.
  void run(const Map& in, const Map& out, const Addends& addends, Workspace& workspace) const override;

 private:
  const Kernels& kernels_;
  ConvolutionShape shape_;
  std::vector<float> bias_;
  Extent pitch_;
  std::vector<float> weights_;  // A row of channels for each tap.
};

}  // namespace tercel::cpu
