#include <fmt/format.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "output/pixel_maps.h"
#include "output/text_forms.h"

namespace tercel {
namespace {

using Json = nlohmann::ordered_json;

double rounded(double value) { return std::round(value * 1e5) / 1e5; }

Json class_row(Names names, int label, float score) {
  return {{"name", names[label]}, {"class", label}, {"confidence", rounded(score)}};
}

Json numbered_corners(std::span<const Point> corners) {
  Json box;
  for (int number = 1; const Point corner : corners) {
    box[fmt::format("x{}", number)] = rounded(corner.x);
    box[fmt::format("y{}", number++)] = rounded(corner.y);
  }
  return box;
}

Json coordinate_lists(std::span<const Point> points) {
  Json x = Json::array();
  Json y = Json::array();
  for (const Point point : points) {
    x.push_back(rounded(point.x));
    y.push_back(rounded(point.y));
  }
  return {{"x", std::move(x)}, {"y", std::move(y)}};
}

Json keypoint_lists(std::span<const Keypoint> keypoints) {
  Polygon positions;
  for (const Keypoint& keypoint : keypoints) positions.push_back(keypoint.position);
  Json lists = coordinate_lists(positions);
  for (const Keypoint& keypoint : keypoints) {
    if (keypoint.confidence) lists["visible"].push_back(rounded(*keypoint.confidence));
  }
  return lists;
}

Json rows_of(const Result& result, Names names) {
  Json rows = Json::array();
  for (const int label : result.top(kTopClasses)) rows.push_back(class_row(names, label, result.probabilities[label]));
  for (const auto& [label, share] : label_shares(result.semantic)) {
    rows.push_back({{"name", names[label]}, {"class", label}, {"pixel_ratio", rounded(share)}});
  }
  for (const Detection& detection : result.detections) {
    Json row = class_row(names, detection.label, detection.score);
    const Box& box = detection.box;
    if (detection.text) row["text"] = *detection.text;
    const std::optional<Quad> corners = four_corners(detection);
    row["box"] = corners ? numbered_corners(*corners)
                         : numbered_corners(std::array{Point{box.x1, box.y1}, Point{box.x2, box.y2}});
    if (detection.track_id) row["track_id"] = *detection.track_id;
    if (detection.mask) row["segments"] = coordinate_lists(result.polygon(detection));
    if (!detection.keypoints.empty()) row["keypoints"] = keypoint_lists(detection.keypoints);
    rows.push_back(std::move(row));
  }
  return rows;
}

}  // namespace

std::string json_line(const Result& result, Names names) {
  Json line{{"path", result.path}};
  if (result.frame) {
    line["frame"] = result.frame->number;
    line["time"] = rounded(result.frame->time);
    if (const std::optional<Arrival>& arrival = result.frame->arrival) {
      line["arrival"] = rounded(std::chrono::duration<double>(arrival->time.time_since_epoch()).count());
      if (arrival->dropped > 0) line["dropped"] = arrival->dropped;
      if (arrival->gap > 0) line["gap"] = rounded(arrival->gap);
    }
  }
  if (result.error) {
    line["error"] = result.error->what();
  } else {
    line["width"] = result.size().width;
    line["height"] = result.size().height;
    line["results"] = rows_of(result, names);
    if (!result.depth.empty()) {
      const auto [nearest, farthest] = value_range(result.depth);
      line["depth"] = {{"min", rounded(nearest)}, {"max", rounded(farthest)}};
    }
    if (!result.embedding.empty()) line["embedding"] = result.embedding;
    if (result.truncated) line["truncated"] = true;
  }
  return line.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace tercel
