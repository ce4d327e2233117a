#pragma once

#include <cstddef>
#include <limits>

#include "spec/candidates.h"
#include "spec/model_info.h"

// One reader for each Layout. Each gives the boxes that score above `conf`, with their best class, in the output's
// own order.

namespace tercel {

/// One picture's main output, in float32, whose shape has been checked against `head`.
struct HeadOutput {
  const HeadLayout& head;
  const float* values;
  std::size_t rows;
  std::size_t columns;
  Size input;  ///< Of the model, in pixels.

  const float* row(std::size_t index) const { return values + index * columns; }
};

Candidates read_raw(const HeadOutput& output, float conf);
/// Repeats the candidates of a `raw`, `one_to_one` or `yolov5` output for each of their classes above `conf`.
void repeat_for_each_class(Candidates& found, const HeadOutput& output, float conf);
/// Gives an anchor once for each of its classes, and only the best of them, best first.
Candidates read_one_to_one(const HeadOutput& output, std::size_t anchors, const Selection& selection);
Candidates read_final_rows(const HeadOutput& output, float conf);
Candidates read_detr_rows(const HeadOutput& output, float conf);
Candidates read_detr_queries(const HeadOutput& output, float conf);
Candidates read_yolov5(const HeadOutput& output, float conf);

struct BestClass {
  float score = -std::numeric_limits<float>::infinity();
  int label = 0;
};

/// The first of the highest scores, which lie `stride` apart.
constexpr BestClass best_class(const float* scores, int classes, std::size_t stride = 1) {
  BestClass best;
  for (int label = 0; label < classes; ++label, scores += stride) {
    if (*scores > best.score) best = {*scores, label};
  }
  return best;
}

}  // namespace tercel
