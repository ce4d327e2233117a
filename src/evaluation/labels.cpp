#include "evaluation/labels.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "geometry/shapes.h"

namespace tercel {
namespace {

using Row = std::vector<float>;  // As Ultralytics holds them, which decides the pixel that a corner falls into.

constexpr std::size_t kBoxFields = 5;

Row parse_row(std::string_view line) {
  constexpr std::string_view kBlanks = " \t\r";
  Row row;
  for (std::size_t at = 0; (at = line.find_first_not_of(kBlanks, at)) != std::string_view::npos;) {
    const std::string_view field = line.substr(at, line.find_first_of(kBlanks, at) - at);
    const std::optional<float> number = parse_number<float>(field);
    if (!number || !std::isfinite(*number)) fail(ErrorKind::input, "'{}' is not a number", field.substr(0, 40));
    row.push_back(*number);
    at += field.size();
  }
  return row;
}

Point checked(Point point) {
  for (const auto value : {static_cast<float>(point.x), static_cast<float>(point.y)}) {
    if (value < -0.01F || value > 1.01F) fail(ErrorKind::input, "{} is not a share of the picture, from 0 to 1", value);
  }
  return point;
}

void check_box(Point center, Point size) {
  if (size.x < 0 || size.y < 0) fail(ErrorKind::input, "the box has a negative size");
  checked(center);
  checked(size);
}

Box read_box(const Row& row) {
  check_box({row[1], row[2]}, {row[3], row[4]});
  return unturned({{row[1], row[2]}, row[3], row[4]});
}

std::size_t pose_fields(KeypointShape shape) {
  return kBoxFields + static_cast<std::size_t>(shape.count) * shape.values;
}

Label read_pose(const Row& row, KeypointShape shape) {
  const std::size_t fields = pose_fields(shape);
  if (row.size() != fields)
    fail(ErrorKind::input, "it has {} fields, and a box with {} keypoints has {}", row.size(), shape.count, fields);
  Label label{.box = read_box(row)};
  for (std::size_t at = kBoxFields; at < row.size(); at += shape.values) {
    const bool is_labelled = shape.values == 3 ? row[at + 2] != 0 : row[at] >= 0 && row[at + 1] >= 0;
    label.keypoints.push_back(is_labelled ? std::optional(checked({row[at], row[at + 1]})) : std::nullopt);
  }
  return label;
}

Label read_shape(const Row& row, const LabelRules& rules) {
  if (rules.task == Task::pose) return read_pose(row, rules.keypoints);
  if (rules.keypoints.count > 0 && row.size() == pose_fields(rules.keypoints)) {
    if (rules.task != Task::detect)
      fail(ErrorKind::input, "it is a box with keypoints, and {} needs a polygon", to_string(rules.task));
    return {.box = read_box(row)};
  }
  if (row.size() < kBoxFields || row.size() % 2 == 0)
    fail(ErrorKind::input, "it has {} fields; a box has 5, and a polygon its class and an x and a y for each point",
         row.size());
  if (row.size() == kBoxFields) {
    if (rules.task != Task::detect)
      fail(ErrorKind::input, "it is a box, and {} needs a polygon", to_string(rules.task));
    return {.box = read_box(row)};
  }
  Label label;
  for (std::size_t at = 1; at < row.size(); at += 2) label.outline.push_back({row[at], row[at + 1]});
  // Only its bounds are checked, since a rotated box may reach beyond the picture.
  label.box = bounds(label.outline);
  check_box(label.box.center(), {label.box.width(), label.box.height()});
  return label;
}

int read_class(float value, std::size_t classes) {
  if (value < 0 || value >= static_cast<float>(classes) || value != std::floor(value))
    fail(ErrorKind::input, "its class is {}, and the dataset's run from 0 to {}", value, classes - 1);
  return static_cast<int>(value);
}

}  // namespace

std::vector<Label> parse_labels(std::string_view text, const LabelRules& rules) {
  std::vector<Label> labels;
  std::set<Row> seen;
  for (int number = 1; const std::string_view line : split_lines(text)) {
    concerning(fmt::format("line {}", number++), ErrorKind::input, [&] {
      const Row row = parse_row(line);
      if (row.empty() || !seen.insert(row).second) return;
      labels.push_back(read_shape(row, rules));
      labels.back().label = read_class(row.front(), rules.classes);
      if (labels.back().outline.empty() != labels.front().outline.empty())
        fail(ErrorKind::input, "the file mixes boxes with polygons");
    });
  }
  return labels;
}

}  // namespace tercel
