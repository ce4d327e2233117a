#pragma once

#include <memory>

#include "pipeline/run.h"

namespace tercel {

/// What an Ocr is. The first two may be null.
struct OcrStages {
  std::shared_ptr<const Predictor> detector;
  std::shared_ptr<const Predictor> orientation;
  std::shared_ptr<const Predictor> recognizer;

  /// Throws an Error of kind `argument` for a model that does not fit its stage.
  void check() const;
  Work plan(const PredictOptions& options) const;
};

}  // namespace tercel
