#include "tasks/nms.h"
#include "tasks/results/results.h"

namespace tercel {

// As in Ultralytics, the width takes the x scale and the height the y scale whatever the angle, which stays.
void add_rotated_boxes(const Candidates& chosen, Result& result) {
  const Scale scale = result.geometry.scale_factor();
  for (std::size_t i = 0; i < chosen.boxes.size(); ++i) {
    const RotatedBox box = rotated_box(chosen.boxes[i], chosen.extras);
    const RotatedBox original{result.geometry.to_original(box.center), box.width / scale.x, box.height / scale.y,
                              box.angle};
    result.detections[i].rotated = original;
    result.detections[i].box = bounds(original.corners());
  }
}

}  // namespace tercel
