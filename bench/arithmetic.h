#pragma once

#include "graph/graph.h"
#include "tercel/size.h"

namespace tercel {

/// Multiply-adds a second in float32, on all cores, with every operand in a register.
double measure_peak();

/// Those of the convolutions and matrix products, for one picture of this size.
double count_multiply_adds(GraphModel model, Size input);

}  // namespace tercel
