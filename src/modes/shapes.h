#pragma once

#include <span>
#include <string>
#include <string_view>

#include "publish/console.h"

namespace tercel {

inline constexpr std::string_view kShapesUsage =
    R"(Usage: tercel shapes --input MODEL.onnx [--output ANNOTATED.onnx] [flags]

Infers the type and symbolic shape of every value, and prints the outputs and what the inputs' sizes must satisfy.

  --input PATH                        The ONNX model. Its weights need not be there
  --output PATH                       Where to write it with the shapes. Without this nothing is saved
  --auto_merge                        Take sizes that meet for equal, and rename the inputs' sizes to match
  --int_max N                         A Slice bound this large means "to the end"; by default 2147483647
  --guess_output_rank                 Give an unknown operator its first input's type and rank
  --verbose N                         1: merges and guesses; 3: also each node's inputs and outputs
  --save_as_external_data             Write the weights beside the model
  --all_tensors_to_one_file           ...into one file, and not one for each
  --external_data_location PATH       That file, relative to the output; by default the output's name and .data
  --external_data_size_threshold N    Smaller weights stay inside; by default 1024 bytes
)";

/// The `shapes` mode, with the flags of ONNX Runtime's symbolic_shape_infer. Returns whether every value has a type
/// and a rank.
bool run_shapes(std::span<const std::string> words, Console& console);

}  // namespace tercel
