#pragma once

#include <memory>
#include <optional>

#include "tercel/model.h"

namespace tercel {

struct OcrStages;

/// Finds, straightens and reads lines of text. Like a Model it is immutable, and any number of threads may use it.
class Ocr {
 public:
  // NOLINTBEGIN(readability-redundant-member-init): as in options.h.

  /// Load each with the task `ocr`, so that files with no recipe of their own get PaddleOCR's.
  struct Stages {
    /// A text detector, or any other that gives boxes. Without one, each picture is one line.
    std::optional<Model> detector{};
    /// A classifier whose second class means that a line is upside down.
    std::optional<Model> orientation{};
    Model recognizer;
  };

  // NOLINTEND(readability-redundant-member-init)

  /// Throws an Error of kind `argument` for a model that does not fit its stage.
  explicit Ocr(const Stages& stages);

  /// As Model's. Each detection has `corners` and `text`, in reading order. `conf` and `text.characters` apply to the
  /// reading, and the other options to the detector.
  Results predict(Source source, const PredictOptions& options = {}) const;
  Result predict_one(Input picture, const PredictOptions& options = {}) const;

 private:
  std::shared_ptr<const OcrStages> stages_;
};

}  // namespace tercel
