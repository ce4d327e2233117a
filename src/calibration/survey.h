#pragma once

#include <string>
#include <vector>

#include "graph/probes.h"

namespace tercel {

/// What a graph offers to be quantised.
struct Survey {
  /// A convolution, or a product with constant weights.
  struct Layer {
    std::string node;  ///< For people.
    Probe input;
    std::string output;
    Tensor weights;
    std::vector<float> bias;
    std::size_t outputs_axis = 0;  ///< Of the weights.

    std::int64_t outputs() const { return weights.shape()[outputs_axis]; }
  };

  /// Maps that are joined, split, pooled or repeated into each other, and that nothing but layers and sums reads. On
  /// one grid they can all be stored as bytes.
  struct Family {
    std::vector<std::string> sources;  ///< Those that are not made from others of the family.
    std::vector<std::size_t> layers;   ///< That read them.
  };

  std::vector<Layer> layers;  ///< In an order in which they can run.
  std::vector<Family> families;
};

/// It leaves out the layers that would gain little or lose much: those with few channels, as the first one has and
/// those that decode boxes, grouped and transposed ones, and all after a choice of the best boxes.
Survey survey(const GraphModel& model);

}  // namespace tercel
