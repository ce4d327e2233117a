#pragma once

#include <map>
#include <optional>
#include <string>

#include "base/tensor.h"

namespace tercel {

/// An integer `q` stands for (q - zero) * scale.
struct Quantization {
  float scale = 1;
  float zero = 0;
};

/// What a format says about a model's inputs and outputs, and its runtime does not.
struct Interface {
  Shape input;                                        ///< For a file that does not declare it.
  std::map<std::string, Quantization> quantizations;  ///< By the name of an input or output.
  bool maps_follow_input = false;                     ///< If the input has its channels last, so do the maps it gives.
  std::optional<int> dla_core;                        ///< That an engine was built for.
};

}  // namespace tercel
