#include "c_api/handles.h"
#include "media/frame.h"
#include "sinks/render/text_forms.h"

using namespace tercel;

namespace {

std::vector<double> flattened(std::span<const Point> points) {
  std::vector<double> numbers;
  for (const Point point : points) numbers.insert(numbers.end(), {point.x, point.y});
  return numbers;
}

std::vector<double> flattened(std::span<const Keypoint> keypoints) {
  std::vector<double> numbers;
  for (const auto& [position, confidence] : keypoints)
    numbers.insert(numbers.end(), {position.x, position.y, confidence.value_or(1)});
  return numbers;
}

template <class T>
const T* data_or_null(const std::vector<T>& values) {
  return values.empty() ? nullptr : values.data();
}

}  // namespace

tercel_result::tercel_result(Model source, Result found, tercel_style of_call)
    : model(std::move(source)), result(std::move(found)), style(std::move(of_call)) {
  if (!result.image.owns_pixels()) result.image = result.image.clone();  // The caller's may not last.
  const auto keep = [&](std::vector<double> values) { return data_or_null(numbers.emplace_back(std::move(values))); };
  for (const Detection& each : result.detections) {
    const std::optional<Quad> corners = four_corners(each);
    const Polygon outline = result.polygon(each);
    detections.push_back({each.label,
                          each.score,
                          {each.box.x1, each.box.y1, each.box.x2, each.box.y2},
                          each.track_id.value_or(0),
                          corners ? keep(flattened(*corners)) : nullptr,
                          keep(flattened(each.keypoints)),
                          each.keypoints.size(),
                          keep(flattened(outline)),
                          outline.size(),
                          each.text ? each.text->c_str() : nullptr});
  }
}

const char* tercel_result_path(const tercel_result* result) { return result->result.path.c_str(); }

int64_t tercel_result_frame(const tercel_result* result) { return result->result.frame.value_or(VideoFrame()).number; }

double tercel_result_time(const tercel_result* result) {
  const std::optional<VideoFrame>& frame = result->result.frame;
  return frame && !is_page(*frame) ? std::max(frame->own_time(), 0.0) : -1;
}

int tercel_result_width(const tercel_result* result) { return result->result.size().width; }

int tercel_result_height(const tercel_result* result) { return result->result.size().height; }

size_t tercel_result_count(const tercel_result* result) { return result->detections.size(); }

const tercel_detection* tercel_result_detection(const tercel_result* result, size_t index) {
  return index < result->detections.size() ? &result->detections[index] : nullptr;
}

const float* tercel_result_probabilities(const tercel_result* result) {
  return data_or_null(result->result.probabilities);
}

const uint16_t* tercel_result_semantic(const tercel_result* result) {
  return data_or_null(result->result.semantic.values);
}

const float* tercel_result_depth(const tercel_result* result) { return data_or_null(result->result.depth.values); }

const char* tercel_result_json(tercel_result* result) try {
  if (result->json.empty()) result->json = to_json(result->result, result->model.names());
  return result->json.c_str();
} catch (const std::exception&) {
  return nullptr;
}

void tercel_result_free(tercel_result* result) { delete result; }
