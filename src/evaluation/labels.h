#pragma once

#include <cstddef>
#include <optional>
#include <string_view>
#include <vector>

#include "spec/model_info.h"
#include "tercel/geometry.h"

namespace tercel {

/// One row of a label file. Coordinates are shares of the picture's width and height.
struct Label {
  int label = 0;
  Box box;
  Polygon outline;                              ///< Empty if the row is a box.
  std::vector<std::optional<Point>> keypoints;  ///< Absent where a point is not labelled.
};

struct LabelRules {
  Task task = Task::detect;
  std::size_t classes = 0;
  KeypointShape keypoints;  ///< The dataset's, whatever the task. Their count is 0 if it has none.
};

/// A row that is repeated counts once. Throws an Error of kind `input` that names the first bad line.
std::vector<Label> parse_labels(std::string_view text, const LabelRules& rules);

}  // namespace tercel
