#pragma once

#include "cpu/layers/workspace.h"
#include "cpu/ops/strided.h"

namespace tercel::cpu {

/// Floats with the strides of some shape, of which the last that is not 0 may be any.
struct Operand {
  float* data;
  Index strides;
};

/// A float32 tensor or a map, as it is read for a result of this shape. Throws if it does not broadcast to that.
Operand operand_of(const Tensor& tensor, const Shape& shape);
Operand operand_of(const Map& map, const Shape& shape);

/// `out = a OP b`. Both have their axes in the order of `out`, or else are small.
void combine(const Kernels& kernels, Combination::Kind kind, const Shape& shape, const std::array<Operand, 2>& operands,
             const Operand& out, Workspace& workspace);

/// The two have one layout, but perhaps not one pitch.
void activate(const Kernels& kernels, Activation activation, const Shape& shape, const Operand& in, const Operand& out,
              Workspace& workspace);

/// Each element of a float32 tensor as its code stands for it.
Tensor round_to(const Kernels& kernels, Coding coding, const Tensor& in, Workspace& workspace);

/// Along one axis of a float32 tensor.
Tensor softmax(const Kernels& kernels, const Tensor& in, std::size_t axis, Workspace& workspace);

/// Along the last axis of a float32 tensor, which must have as many elements as `gain` and `bias`.
Tensor layer_norm(const Kernels& kernels, const Tensor& in, std::span<const float> gain, std::span<const float> bias,
                  float epsilon, Workspace& workspace);

}  // namespace tercel::cpu
