#pragma once

#include "cpu/layers/narrow_convolution.h"
#include "cpu/layers/panels.h"

// Products of float32 tensors. Each throws if its operands do not fit together.

namespace tercel::cpu {

/// A product with constant weights, along the last axis. It is immutable, so threads share it.
class Linear {
 public:
  /// `weights` is [depth, columns], and `bias` has a number for each column.
  Linear(const Kernels& kernels, MatrixView weights, Extent depth, std::span<const float> bias, Activation activation);
  /// In 8 or 16 bits, from the filters of a 1 x 1 layer.
  Linear(const Kernels& kernels, const DotKernels& dots, const Filters& filters);

  /// The addends, which are as for a convolution, have the result's shape or no element type.
  Tensor run(const Tensor& in, const Tensor& before, const Tensor& after, Workspace& workspace) const;

 private:
  const Kernels& kernels_;
  Extent depth_;
  Extent columns_;
  std::vector<float> bias_;
  Activation activation_;
  std::shared_ptr<float> weights_;
  std::optional<NarrowConvolution> narrow_;  // In place of those.
};

/// ONNX's MatMul.
Tensor multiply(const Kernels& kernels, const Tensor& left, const Tensor& right, Workspace& workspace);

/// `softmax(scale * queries x keys) x values`, on stacks of matrices that have the same leading axes. A few rows of
/// scores exist at a time. The scale is positive.
Tensor attend(const Kernels& kernels, const Tensor& queries, const Tensor& keys, const Tensor& values, float scale,
              Workspace& workspace);

}  // namespace tercel::cpu
