#pragma once

#include "evaluation/labels.h"
#include "evaluation/matching.h"
#include "tercel/result.h"

namespace tercel {

/// What one picture's detections met. It is kept until the best threshold is known.
class PictureRecord {
 public:
  /// There is a pairing for the boxes, and then one for each further kind.
  PictureRecord(const Result& result, std::span<const Label> labels, std::span<const Pairing> pairings, Task task,
                bool keeps_verdicts);

  PictureReport report(double best_conf) const;

 private:
  struct Shape {
    int label;
    RotatedBox box;
  };

  PictureReport whole_;        // What does not depend on the threshold.
  std::vector<float> scores_;  // Of the detections, best first.
  std::vector<std::size_t> takers_;
  // Empty unless verdicts are kept.
  std::vector<Shape> detections_;
  std::vector<Shape> labels_;
};

}  // namespace tercel
