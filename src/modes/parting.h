#pragma once

#include <optional>
#include <string>

#include "predict/step.h"

namespace tercel {

/// Where two graphs of one network start to differ.
struct Parting {
  std::string node;       ///< Of the first graph.
  std::size_t place = 0;  ///< Among its layers, from 1. It is 0 if their inputs differ already.
  std::size_t layers = 0;
  double error = 0;  ///< The root of its mean square, as a share of that of the values.
};

/// One side of a comparison.
struct Contender {
  const Stage& stage;
  const Step& step;
};

/// Runs both on a picture, each on its own back end, and looks at every convolution and product with weights. The value
/// is empty if none differs. There is a reason in its place if they are not graphs of one network.
Attempt<std::optional<Parting>> find_parting(const Contender& first, const Contender& second, const Image& picture);

}  // namespace tercel
