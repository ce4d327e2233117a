#pragma once

#include "cpu/layers/convolution.h"

namespace tercel::cpu {

/// A transposed convolution whose kernels lie side by side. One product then gives all the outputs of an input pixel.
class EnlargingConvolution final : public Convolution {
 public:
  static bool suits(const ConvolutionShape& shape);

  EnlargingConvolution(const Kernels& kernels, const Filters& filters);

  /// It takes no addends.
  void run(const Map& in, const Map& out, const Addends& addends, Workspace& workspace) const override;

 private:
  const Kernels& kernels_;
  ConvolutionShape shape_;
  std::vector<float> bias_;
  std::shared_ptr<float> weights_;  // Their columns go by the kernel's row, its column and the output.
};

}  // namespace tercel::cpu
