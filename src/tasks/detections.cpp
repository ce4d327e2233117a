#include "tasks/detections.h"

#include <algorithm>

#include "tasks/masks.h"
#include "tasks/nms.h"

namespace tercel {
namespace {

void add_masks(std::vector<Detection>& detections, const Candidates& candidates, const ImageInfo& geometry,
               bool retina) {
  const MaskDecoder decoder(candidates.prototypes, geometry, retina);
  std::vector<float> coefficients(candidates.prototypes.shape()[0]);
  for (std::size_t i = 0; i < detections.size(); ++i) {
    const Candidate& candidate = candidates.boxes[i];
    for (std::size_t k = 0; k < coefficients.size(); ++k) coefficients[k] = candidates.extras(candidate, k);
    Mask mask = decoder.decode(coefficients, retina ? detections[i].box : candidate.box.widened());
    if (std::ranges::find(mask.pixels(), 1) != mask.pixels().end()) detections[i].mask = std::move(mask);
  }
  std::erase_if(detections, [](const Detection& detection) { return !detection.mask; });
}

std::vector<Keypoint> keypoints_of(const Candidate& candidate, const Extras& extras, KeypointShape shape,
                                   const ImageInfo& geometry) {
  std::vector<Keypoint> keypoints(shape.count);
  for (std::size_t at = 0; Keypoint& keypoint : keypoints) {
    const Point position = geometry.to_original(Point{extras(candidate, at), extras(candidate, at + 1)});
    keypoint.position = clamp(position, geometry.original_size());
    if (shape.values == 3) keypoint.confidence = extras(candidate, at + 2);
    at += shape.values;
  }
  return keypoints;
}

/// As in Ultralytics, the width takes the x scale and the height the y scale whatever the angle, which stays.
RotatedBox rotated_in_original(const RotatedBox& box, const ImageInfo& geometry) {
  const Scale scale = geometry.scale_factor();
  return {geometry.to_original(box.center), box.width / scale.x, box.height / scale.y, box.angle};
}

}  // namespace

std::vector<Detection> to_detections(const Candidates& candidates, const HeadLayout& head, const ImageInfo& geometry,
                                     bool retina_masks) {
  std::vector<Detection> detections;
  detections.reserve(candidates.boxes.size());
  for (const Candidate& candidate : candidates.boxes) {
    Detection& found =
        detections.emplace_back(candidate.label, candidate.score, geometry.to_original(candidate.box.widened()));
    if (head.task == Task::obb) {
      found.rotated = rotated_in_original(rotated_box(candidate, candidates.extras), geometry);
      found.box = bounds(found.rotated->corners());
    } else if (!is_detr(head.layout)) {
      found.box = clamp(found.box, geometry.original_size());
    }
    if (head.task == Task::pose) found.keypoints = keypoints_of(candidate, candidates.extras, head.keypoints, geometry);
  }
  if (head.task == Task::segment) add_masks(detections, candidates, geometry, retina_masks);
  return detections;
}

}  // namespace tercel
