#pragma once

#include "calibration/calibration.h"
#include "calibration/pictures.h"
#include "load/stage.h"

namespace tercel {

/// Calibrates a stage's graph on the stills, at this size or else at its own.
Calibration calibrate(const Stage& stage, std::span<const Input> stills, std::optional<Size> imgsz, bool is_symmetric,
                      const std::stop_token& stop);

/// For `LoadOptions::calibrate`: from the cache, or else made and kept there.
Calibration calibration_for(const std::shared_ptr<const HeldFile>& source, LoadOptions options);

}  // namespace tercel
