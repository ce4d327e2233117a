#include <fmt/format.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "base/json.h"
#include "media/frame.h"
#include "sinks/render/draw.h"
#include "sinks/render/pixel_maps.h"
#include "sinks/render/text_forms.h"

namespace tercel {
namespace {

using OrderedJson = nlohmann::ordered_json;

double rounded(double value, int decimals = RowStyle().decimals) {
  const double factor = std::pow(10.0, decimals);
  return std::round(value * factor) / factor;
}

class Rows {
 public:
  Rows(const Result& result, Names names, const RowStyle& style)
      : result_(result),
        names_(names),
        decimals_(style.decimals),
        unit_(style.normalize ? result.size() : Size{1, 1}) {}

  OrderedJson all() const {
    OrderedJson rows = OrderedJson::array();
    for (const int label : result_.top(kTopClasses)) rows.push_back(class_row(label, result_.probabilities[label]));
    for (const auto& [label, share] : label_shares(result_.semantic))
      rows.push_back({{"name", names_[label]}, {"class", label}, {"pixel_ratio", rounded(share, decimals_)}});
    for (const Detection& detection : result_.detections) rows.push_back(detection_row(detection));
    return rows;
  }

 private:
  double x_of(Point point) const { return rounded(point.x / unit_.width, decimals_); }
  double y_of(Point point) const { return rounded(point.y / unit_.height, decimals_); }

  OrderedJson class_row(int label, float score) const {
    return {{"name", names_[label]}, {"class", label}, {"confidence", rounded(score, decimals_)}};
  }

  OrderedJson numbered_corners(std::span<const Point> corners) const {
    OrderedJson box;
    for (int number = 1; const Point corner : corners) {
      box[fmt::format("x{}", number)] = x_of(corner);
      box[fmt::format("y{}", number++)] = y_of(corner);
    }
    return box;
  }

  OrderedJson coordinate_lists(std::span<const Point> points) const {
    OrderedJson x = OrderedJson::array();
    OrderedJson y = OrderedJson::array();
    for (const Point point : points) {
      x.push_back(x_of(point));
      y.push_back(y_of(point));
    }
    return {{"x", std::move(x)}, {"y", std::move(y)}};
  }

  OrderedJson keypoint_lists(std::span<const Keypoint> keypoints) const {
    Polygon positions;
    for (const Keypoint& keypoint : keypoints) positions.push_back(keypoint.position);
    OrderedJson lists = coordinate_lists(positions);
    for (const Keypoint& keypoint : keypoints) {
      if (keypoint.confidence) lists["visible"].push_back(rounded(*keypoint.confidence, decimals_));
    }
    return lists;
  }

  OrderedJson detection_row(const Detection& detection) const {
    OrderedJson row = class_row(detection.label, detection.score);
    const Box& box = detection.box;
    if (detection.text) row["text"] = *detection.text;
    const std::optional<Quad> corners = four_corners(detection);
    row["box"] = corners ? numbered_corners(*corners)
                         : numbered_corners(std::array{Point{box.x1, box.y1}, Point{box.x2, box.y2}});
    if (detection.track_id) row["track_id"] = *detection.track_id;
    if (detection.mask) row["segments"] = coordinate_lists(result_.polygon(detection));
    if (!detection.keypoints.empty()) row["keypoints"] = keypoint_lists(detection.keypoints);
    return row;
  }

  const Result& result_;
  Names names_;
  int decimals_;
  Size unit_;
};

void add_zones(const ZoneReport& report, Names names, OrderedJson& line) {
  for (const Zone& zone : report.zones) {
    if (!zone.is_line()) line["occupancy"][zone.name] = 0;
  }
  for (const ZoneCount& count : report.counts) {
    if (count.occupancy == 0) continue;
    OrderedJson& inside = line["occupancy"][report.zones[count.zone].name];
    inside = inside.get<std::int64_t>() + count.occupancy;
  }
  for (const ZoneEvent& event : report.events) {
    OrderedJson row{{"zone", report.zones[event.zone].name},
                    {"event", event.is_in ? "in" : "out"},
                    {"name", names[event.label]},
                    {"class", event.label},
                    {"track_id", event.track_id}};
    if (event.dwell) row["dwell"] = rounded(*event.dwell);
    line["events"].push_back(std::move(row));
  }
}

}  // namespace

std::string json_rows(const Result& result, Names names, const RowStyle& style) {
  return dumped(Rows(result, names, style).all());
}

std::string json_line(const Result& result, Names names, const LineNotes& notes) {
  OrderedJson line{{"path", notes.path.empty() ? result.path : notes.path}};
  if (!notes.id.empty()) line["id"] = notes.id;
  if (notes.entry > 0) line["entry"] = notes.entry;
  if (!notes.saved_as.empty()) line["saved_as"] = notes.saved_as;
  if (result.frame) {
    line["frame"] = result.frame->number;
    if (!is_page(*result.frame)) line["time"] = rounded(result.frame->time);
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
    line["results"] = Rows(result, names, {}).all();
    if (!result.depth.empty()) {
      const auto [nearest, farthest] = value_range(result.depth);
      line["depth"] = {{"min", rounded(nearest)}, {"max", rounded(farthest)}};
    }
    if (!result.embedding.empty()) line["embedding"] = result.embedding;
    if (result.truncated) line["truncated"] = true;
    if (notes.zones != nullptr) add_zones(*notes.zones, names, line);
  }
  return dumped(line) + '\n';
}

std::string to_json(const Result& result, Names names) {
  check_names(result, names);
  std::string line = json_line(result, names);
  line.pop_back();
  return line;
}

}  // namespace tercel
