#include <algorithm>
#include <cstdlib>

#include "bindings/parts.h"
#include "sinks/render/pixel_maps.h"

namespace tercel::python {
namespace {

using Detections = std::vector<Detection>;

std::vector<std::size_t> shape_of(Size size) {
  return {static_cast<std::size_t>(size.height), static_cast<std::size_t>(size.width)};
}

void append(std::vector<float>& values, std::initializer_list<double> more) {
  values.insert(values.end(), more.begin(), more.end());
}

/// The box, then any track's id, the score and the class.
nb::object box_rows(const Detections& detections, bool rotated) {
  std::vector<float> values;
  for (const Detection& found : detections) {
    if (rotated) {
      const auto [center, width, height, angle] = found.rotated.value();
      append(values, {center.x, center.y, width, height, angle});
    } else {
      append(values, {found.box.x1, found.box.y1, found.box.x2, found.box.y2});
    }
    if (found.track_id) values.push_back(static_cast<float>(*found.track_id));
    append(values, {found.score, static_cast<double>(found.label)});
  }
  const std::size_t untracked = rotated ? 7 : 6;
  const std::size_t columns = detections.empty() ? untracked : values.size() / detections.size();
  return to_array(std::move(values), {detections.size(), columns});
}

nb::object keypoint_rows(const Detections& detections, KeypointShape shape) {
  std::vector<float> values;
  for (const Detection& found : detections) {
    for (const auto& [position, confidence] : found.keypoints) {
      append(values, {position.x, position.y});
      if (confidence) values.push_back(*confidence);
    }
  }
  return to_array(std::move(values),
                  {detections.size(), static_cast<std::size_t>(shape.count), static_cast<std::size_t>(shape.values)});
}

nb::object mask_planes(const Detections& detections) {
  const std::vector<std::size_t> canvas = shape_of(detections.front().mask.value().canvas());
  // Most of it is never written, and the system gives such pages for nothing.
  auto memory = std::make_unique<std::unique_ptr<void, decltype(&std::free)>>(
      std::calloc(detections.size(), canvas[0] * canvas[1]), &std::free);
  auto* planes = static_cast<std::uint8_t*>(memory->get());
  if (planes == nullptr) throw std::bad_alloc();
  for (std::size_t i = 0; i < detections.size(); ++i) {
    const Mask& mask = detections[i].mask.value();
    const Rect region = mask.region();
    for (int y = 0; y < region.height; ++y) {
      std::ranges::copy(mask.pixels().subspan(static_cast<std::size_t>(y) * region.width, region.width),
                        planes + (i * canvas[0] + region.y + y) * canvas[1] + region.x);
    }
  }
  return to_array(planes, {detections.size(), canvas[0], canvas[1]}, std::move(memory));
}

void add_lines(const Detections& detections, nb::dict& parts) {
  std::vector<float> corners;
  nb::list texts;
  for (const Detection& found : detections) {
    for (const Point corner : found.corners.value_or(Quad())) append(corners, {corner.x, corner.y});
    texts.append(found.text ? nb::object(to_text(*found.text)) : nb::none());
  }
  parts["corners"] = to_array(std::move(corners), {detections.size(), 4, 2});
  parts["texts"] = texts;
}

nb::object semantic_plane(const PixelMap<std::uint16_t>& map, std::size_t classes) {
  std::vector<std::uint16_t> stored = stored_labels(map, classes);
  if (classes > kMostByteLabels) return to_array(std::move(stored), shape_of(map.size));
  return to_array(std::vector<std::uint8_t>(stored.begin(), stored.end()), shape_of(map.size));
}

}  // namespace

nb::dict to_parts(Result result, Task task, const HeadLayout& head) {
  nb::dict parts;
  const Detections& found = result.detections;
  const auto vector = [](std::vector<float>& values) {
    const std::size_t count = values.size();
    return to_array(std::move(values), {count});
  };
  if (!result.embedding.empty()) {
    parts["embedding"] = vector(result.embedding);
  } else if (task == Task::classify) {
    parts["probs"] = vector(result.probabilities);
  } else if (task == Task::semantic) {
    parts["semantic_mask"] = semantic_plane(result.semantic, head.classes);
  } else if (task == Task::depth) {
    parts["depth"] = to_array(std::move(result.depth.values), shape_of(result.depth.size));
  } else {
    parts[task == Task::obb ? "obb" : "boxes"] = box_rows(found, task == Task::obb);
    if (task == Task::segment && !found.empty()) parts["masks"] = mask_planes(found);
    if (task == Task::pose) parts["keypoints"] = keypoint_rows(found, head.keypoints);
    if (task == Task::ocr) add_lines(found, parts);
  }
  return parts;
}

}  // namespace tercel::python
