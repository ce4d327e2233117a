#pragma once

#include "cpu/ops/operands.h"

namespace tercel::cpu {

/// How a Resize makes one axis: each output is a weighted sum of `taps` inputs.
struct Resampling {
  Extent outputs = 0;
  Extent taps = 1;
  Index sources;  ///< `taps` for each output, all inside the input. Empty if the axis stays as it is.
  std::vector<float> weights;
};

/// One for each axis of this shape. It does not read the first input.
std::vector<Resampling> plan_resize(const Operands& in, const Shape& shape);

/// The weights of the four samples around a place that lies `fraction` past the second.
std::array<float, 4> cubic_weights(float fraction, float coefficient);

}  // namespace tercel::cpu
