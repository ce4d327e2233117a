#include "base/error.h"
#include "tasks/layouts/layouts.h"

namespace tercel {

Candidates read_final_rows(const HeadOutput& output, float conf) {
  const bool centered = output.head.task == Task::obb || is_detr(output.head.layout);
  Candidates found{.extras = {output.values + 6, output.columns, 1}};
  for (std::size_t i = 0; i < output.rows; ++i) {
    const float* row = output.row(i);
    if (!(row[4] > conf)) continue;
    const bool known = row[5] >= 0 && row[5] < static_cast<float>(output.head.classes);
    if (!known) {
      fail(ErrorKind::model, "the model found class {}, but has names for only {}", row[5], output.head.classes);
    }
    const FloatBox box =
        centered ? FloatBox::from_center(row[0], row[1], row[2], row[3]) : FloatBox{row[0], row[1], row[2], row[3]};
    found.boxes.push_back({box, row[4], static_cast<int>(row[5]), i});
  }
  return found;
}

}  // namespace tercel
