#pragma once

#include "calibration/calibration.h"
#include "evaluation/drift.h"
#include "export/options.h"
#include "load/stage.h"

namespace tercel {

/// A calibration, and what it costs.
struct EightBits {
  Calibration calibration;
  Task task = Task::detect;
  Drift drift;  ///< From float32, on pictures that it was not calibrated on.
  // Medians, on this CPU.
  double float_milliseconds = 0;
  double milliseconds = 0;
  std::size_t float_bytes = 0;  ///< Of the same export in float32.

  /// For the console, once an export of this size is written.
  std::vector<std::string> describe(std::uintmax_t bytes) const;
};

/// Calibrates on `options.calibrate`, and runs the export beside its twin in float32. Throws if it has collapsed.
EightBits calibrate_for_export(const Stage& stage, const ExportOptions& options, const std::stop_token& stop);

}  // namespace tercel
