#pragma once

#include <optional>

#include "tercel/api.h"
#include "tercel/model.h"

namespace tercel {

/// A Model that finds, straightens and reads lines of text, from stages that were each loaded with their own options.
/// Each detection has `corners` and `text`, in reading order. `conf` and `text.characters` apply to the reading, and
/// the other options to the detector.
class TERCEL_API Ocr : public Model {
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
};

}  // namespace tercel
