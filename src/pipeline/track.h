#pragma once

#include <memory>

#include "pipeline/run.h"
#include "tercel/tracker.h"

namespace tercel {

/// As `Model::track`.
Work plan_tracking(std::shared_ptr<const Predictor> predictor, PredictOptions options, const TrackerOptions& tracker);

}  // namespace tercel
