#pragma once

#include <string>
#include <vector>

#include "backends/tensorrt/legalise/legalise.h"

// The steps of `legalise`, by file. Each leaves a graph that does not need it as it is.

namespace tercel::tensorrt {

// quantization.cpp
/// TensorRT has only int8 around a zero point of 0. What is not that, or cannot be shifted to it, becomes arithmetic.
void center_quantization(GraphModel& model);

// element_types.cpp
/// float64 becomes float32, and the integer types that TensorRT does not compute in become int32 or int64.
void replace_element_types(GraphModel& model);

// operands.cpp
/// Casts the operands of operators that take fewer types in TensorRT than in ONNX.
void cast_operands(GraphModel& model);
/// Gives a single number the rank that TensorRT expects of it, where ONNX Runtime takes either.
void fix_scalar_ranks(GraphModel& model);

// operators.cpp
/// TensorRT's ceil_mode keeps a last window that ONNX drops, and it counts only even padding into an average.
void spell_out_pooling(GraphModel& model);
/// TensorRT-RTX crashes on its own layer when it builds without a GPU.
void spell_out_attention(GraphModel& model);
/// Only the forms that TensorRT's layer lacks.
void spell_out_unusual_attention(GraphModel& model);
void spell_out_swish(GraphModel& model);

// names.cpp
/// Each output of a graph or subgraph gets a node of its own.
void separate_outputs(GraphModel& model);
/// TensorRT joins the names of the layers that it fuses, and fails past 4096 characters.
void shorten_names(GraphModel& model);

// obstacles.cpp
/// A line for each node that the release cannot run, with the reason.
std::vector<std::string> find_obstacles(const GraphModel& model, Release release);

}  // namespace tercel::tensorrt
