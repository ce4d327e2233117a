#include "sinks/render/csv.h"

#include <fmt/format.h>
#include <cmath>

#include "media/frame.h"

namespace tercel {
namespace {

constexpr int kOfPixels = 2;  // Decimals.
constexpr int kOfScores = 5;
constexpr int kOfSeconds = 3;

bool has_corners(Task task) { return task == Task::obb || task == Task::ocr; }

std::string fields_of(Point point) {
  return ',' + csv_number(point.x, kOfPixels) + ',' + csv_number(point.y, kOfPixels);
}

std::string shape_fields(const Detection& found, Task task) {
  std::string fields;
  if (has_corners(task)) {
    for (const Point corner : four_corners(found).value_or(Quad())) fields += fields_of(corner);
  } else {
    fields = fields_of({found.box.x1, found.box.y1}) + fields_of({found.box.x2, found.box.y2});
  }
  fields += ',' + (found.track_id ? std::to_string(*found.track_id) : "");
  for (const auto& [position, confidence] : found.keypoints)
    fields += fields_of(position) + ',' + csv_number(confidence, kOfScores);
  return task == Task::ocr ? fields + ',' + csv_text(found.text.value_or("")) : fields;
}

}  // namespace

std::string csv_text(std::string_view text) {
  std::string field =
      !text.empty() && std::string_view("=+-@\t\r").find(text.front()) != std::string_view::npos ? "'" : "";
  for (const char c : text) field.append(c == '"' ? 2 : 1, c);
  // Where a semicolon or a tab is the separator, a formula could follow one.
  return text.find_first_of(",;\"\t\r\n") == std::string_view::npos ? field : '"' + field + '"';
}

std::string csv_number(std::optional<double> value, int decimals) {
  const double factor = std::pow(10.0, decimals);
  return value ? fmt::format("{}", std::round(*value * factor) / factor + 0.0) : "";
}

std::string csv_moment(const Result& result) {
  if (!result.frame) return ",";
  return fmt::format("{},{}", result.frame->number,
                     is_page(*result.frame) ? "" : csv_number(result.frame->time, kOfSeconds));
}

std::string csv_heading(Task task, int keypoints) {
  std::string heading = "path,frame,time,class,name,confidence";
  if (task != Task::classify)
    heading += has_corners(task) ? ",x1,y1,x2,y2,x3,y3,x4,y4,track_id" : ",x1,y1,x2,y2,track_id";
  for (int i = 0; i < keypoints; ++i) heading += fmt::format(",keypoint{0}_x,keypoint{0}_y,keypoint{0}_visible", i);
  return heading + (task == Task::ocr ? ",text\n" : "\n");
}

std::string csv_rows(const Result& result, Names names, Task task) {
  const std::string origin = csv_text(result.path) + ',' + csv_moment(result);
  const auto row = [&](int label, float score, std::string_view shape) {
    return fmt::format("{},{},{},{}{}\n", origin, label, csv_text(names[label]), csv_number(score, kOfScores), shape);
  };
  std::string rows;
  for (const int label : result.top(kTopClasses)) rows += row(label, result.probabilities[label], "");
  for (const Detection& found : result.detections) rows += row(found.label, found.score, shape_fields(found, task));
  return rows;
}

}  // namespace tercel
