#include "tasks/layouts/layouts.h"

namespace tercel {

void repeat_for_each_class(Candidates& found, const HeadOutput& output, float conf) {
  const bool has_objectness = output.head.layout == Layout::yolov5;
  std::vector<Candidate> pairs;
  for (const Candidate& anchor : found.boxes) {
    for (int label = 0; label < output.head.classes; ++label) {
      const float score = has_objectness ? output.row(anchor.row)[4] * output.row(anchor.row)[5 + label]
                                         : output.row(4 + label)[anchor.row];
      if (score > conf) pairs.push_back({anchor.box, score, label, anchor.row});
    }
  }
  found.boxes = std::move(pairs);
}

}  // namespace tercel
