#pragma once

#include "graph/inference/inference.h"

namespace tercel {

/// The elements of the constants that are not plain sizes or indices: weights, also quantised ones.
Dim count_parameters(const GraphModel& model);

/// For each convolution and matrix product of the main graph, twice its multiply-adds. They are kept apart because
/// their sum can be too long an expression while its value is not.
Dims count_flops(const GraphModel& model, const Inference& inference);

}  // namespace tercel
