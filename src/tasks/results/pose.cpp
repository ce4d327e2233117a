#include "tasks/results/results.h"

namespace tercel {

void add_keypoints(const Candidates& chosen, KeypointShape shape, bool clips, Result& result) {
  for (std::size_t i = 0; i < chosen.boxes.size(); ++i) {
    const auto value = [&](std::size_t index) { return chosen.extras(chosen.boxes[i], index); };
    result.detections[i].keypoints.resize(shape.count);
    for (std::size_t at = 0; Keypoint& keypoint : result.detections[i].keypoints) {
      const Point point{value(at) * static_cast<float>(chosen.unit.width),
                        value(at + 1) * static_cast<float>(chosen.unit.height)};
      keypoint.position = result.geometry.to_original(point);
      if (clips) keypoint.position = clamp(keypoint.position, result.size());
      if (shape.values == 3) keypoint.confidence = value(at + 2);
      at += shape.values;
    }
  }
}

}  // namespace tercel
