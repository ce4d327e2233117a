#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "tercel/api.h"

namespace tercel {

struct ShapeOptions {
  /// Takes sizes that meet for equal, and renames the inputs' sizes to match. It can rule out inputs that would run.
  bool auto_merge = false;
  /// A Slice bound of this size or more means "to the end". Min ignores a larger constant, and Max a smaller one.
  std::int64_t int_max = INT32_MAX;
  /// Gives an unknown operator's outputs the type and rank of its first input. That is a guess.
  bool guess_output_rank = false;
};

struct InferredShapes {
  /// The ONNX model, with a type and a shape for each value. Sizes are Python expressions of the inputs' sizes.
  std::vector<std::uint8_t> model;
  /// What the inputs' sizes must satisfy, as sentences: "height must be a multiple of 32".
  std::vector<std::string> constraints;
  /// Each node that left a type or a rank open, and why. Empty if every value is annotated.
  std::vector<std::string> stops;
};

/// Symbolic shape inference on the content of an ONNX file. Its external data is not needed, and stays referred to.
/// Throws an Error that names the node if the graph is malformed or its shapes contradict each other.
TERCEL_API InferredShapes infer_shapes(std::span<const std::uint8_t> onnx, const ShapeOptions& options = {});

}  // namespace tercel
