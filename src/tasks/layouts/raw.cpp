#include "tasks/kernels.h"
#include "tasks/layouts/layouts.h"

namespace tercel {

Candidates read_raw(const HeadOutput& output, float conf) {
  const int classes = output.head.classes;
  const bool has_corners = output.head.exported && output.head.task != Task::obb;
  const float* scores = output.row(4);
  Candidates found{.extras = {output.row(4 + classes), 1, output.columns}};
  for (const std::size_t anchor : kernels::columns_above(scores, classes, output.columns, conf)) {
    const BestClass best = best_class(scores + anchor, classes, output.columns);
    const auto box = [&](std::size_t index) { return output.row(index)[anchor]; };
    found.boxes.push_back(
        {has_corners ? FloatBox{box(0), box(1), box(2), box(3)} : FloatBox::from_center(box(0), box(1), box(2), box(3)),
         best.score, best.label, anchor});
  }
  return found;
}

}  // namespace tercel
