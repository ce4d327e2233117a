#include "tasks/layouts/layouts.h"

namespace tercel {

Candidates read_yolov5(const HeadOutput& output, float conf) {
  Candidates found{.extras = {output.values + 5 + output.head.classes, output.columns, 1}};
  for (std::size_t i = 0; i < output.rows; ++i) {
    const float* row = output.row(i);
    const float objectness = row[4];
    if (!(objectness > conf)) continue;
    const BestClass best = best_class(row + 5, output.head.classes);
    const float score = objectness * best.score;
    if (score > conf)
      found.boxes.push_back({FloatBox::from_center(row[0], row[1], row[2], row[3]), score, best.label, i});
  }
  return found;
}

}  // namespace tercel
