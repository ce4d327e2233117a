#include "tasks/layouts/layouts.h"

namespace tercel {
namespace {

Candidates with_boxes_in_pixels(Candidates found, Size input) {
  const auto width = static_cast<float>(input.width);
  const auto height = static_cast<float>(input.height);
  for (Candidate& candidate : found.boxes) {
    const FloatBox& box = candidate.box;
    candidate.box = {box.x1 * width, box.y1 * height, box.x2 * width, box.y2 * height};
  }
  return found;
}

}  // namespace

Candidates read_detr_rows(const HeadOutput& output, float conf) {
  return with_boxes_in_pixels(read_final_rows(output, conf), output.input);
}

Candidates read_detr_queries(const HeadOutput& output, float conf) {
  Candidates found;
  for (std::size_t i = 0; i < output.rows; ++i) {
    const float* row = output.row(i);
    const BestClass best = best_class(row + 4, output.head.classes);
    if (best.score > conf) {
      found.boxes.push_back({FloatBox::from_center(row[0], row[1], row[2], row[3]), best.score, best.label, i});
    }
  }
  return with_boxes_in_pixels(std::move(found), output.input);
}

}  // namespace tercel
