#pragma once

#include <functional>
#include <stop_token>

#include "calibration/calibration.h"
#include "tercel/size.h"

namespace tercel {

/// Inputs like those that a network will get. They are made as they are needed, so that none is held.
struct Examples {
  std::size_t count = 0;
  /// It has no element type for one that cannot be had.
  std::function<Tensor(std::size_t index)> make;
};

struct CalibrationOptions {
  bool is_symmetric = false;
  Size usual_size;
  int threads = 1;
  std::stop_token stop;
  /// How far the results drift with this calibration, from 0 to 1, as `Drift::difference` has it. The examples to try
  /// it on are the same in each call.
  std::function<double(const Calibration&, std::span<const std::size_t> examples)> drift_of;
};

/// Runs a float32 network with one input on the examples. It searches for each tensor's grid, corrects the biases, and
/// leaves out the layers that measurably hurt. The result does not depend on the threads.
Calibration calibrate(GraphModel model, const Examples& examples, const CalibrationOptions& options);

}  // namespace tercel
