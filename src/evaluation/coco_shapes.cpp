#include "evaluation/coco_shapes.h"

#include <nlohmann/json.hpp>
#include <opencv2/imgproc.hpp>

#include "base/error.h"
#include "geometry/shapes.h"
#include "spec/task.h"

namespace tercel {
namespace {

using Json = nlohmann::json;
using Numbers = std::vector<double>;

/// They may reach past the picture by its own size.
Polygon points_of(const Numbers& numbers, std::size_t step, Size picture) {
  Polygon points;
  for (std::size_t i = 0; i + step <= numbers.size(); i += step) {
    const Point point = points.emplace_back(numbers[i], numbers[i + 1]);
    if (std::abs(point.x / picture.width - 0.5) > 1.5 || std::abs(point.y / picture.height - 0.5) > 1.5)
      fail(ErrorKind::input, "a label's point ({}, {}) lies far outside it", point.x, point.y);
  }
  return points;
}

/// Five bits to a character, lowest first and signed, with a sixth that says more follow. From the fourth on, a length
/// is the difference from the one two before.
std::vector<std::int64_t> expanded(std::string_view text) {
  constexpr int kMostBits = 35;
  std::vector<std::int64_t> runs;
  std::int64_t value = 0;
  for (int shift = 0; const char character : text) {
    const int bits = character - '0';
    if (bits < 0 || bits >= 64 || shift >= kMostBits) fail(ErrorKind::input, "a mask's counts are damaged");
    value |= std::int64_t{bits & 31} << shift;
    shift += 5;
    if ((bits & 32) != 0) continue;
    if ((bits & 16) != 0) value -= std::int64_t{1} << shift;
    runs.push_back(std::exchange(value, 0) + (runs.size() > 2 ? runs[runs.size() - 2] : 0));
    if (!std::in_range<std::int32_t>(runs.back())) fail(ErrorKind::input, "a mask's counts are damaged");
    shift = 0;
  }
  return runs;
}

/// The runs are of 0 and of 1 in turn, down each column.
void fill_runs(const Json& shape, cv::Mat1b& mask) {
  if (const Numbers size = shape.value("size", Numbers());
      size.size() == 2 && (size[0] != mask.rows || size[1] != mask.cols))
    fail(ErrorKind::input, "it is {}x{}, and a label's mask is {}x{}", mask.cols, mask.rows, size[1], size[0]);
  const Json& counts = shape.at("counts");
  std::int64_t place = 0;
  std::uint8_t value = 0;
  const auto fill = [&](double run) {
    if (run < 0 || run > static_cast<double>(mask.total() - place))
      fail(ErrorKind::input, "a mask's counts do not fit it");
    for (const std::int64_t end = place + static_cast<std::int64_t>(run); place < end; ++place)
      mask(static_cast<int>(place % mask.rows), static_cast<int>(place / mask.rows)) = value;
    value ^= 1U;
  };
  if (counts.is_string()) {
    for (const std::int64_t run : expanded(counts.get_ref<const std::string&>())) fill(static_cast<double>(run));
  } else {
    std::ranges::for_each(counts.get<Numbers>(), fill);
  }
  if (std::cmp_not_equal(place, mask.total())) fail(ErrorKind::input, "a mask's counts do not fit it");
}

/// One ring, in which several pieces are bridged. Empty if it has none.
Polygon outline_of(const Json& shape, Size picture) {
  if (shape.empty()) return {};
  if (shape.is_array() && shape.size() == 1) return points_of(shape[0], 2, picture);
  std::vector<std::uint8_t> pixels(static_cast<std::size_t>(picture.width) * picture.height);
  cv::Mat1b mask(picture.height, picture.width, pixels.data());
  if (shape.is_object()) fill_runs(shape, mask);
  for (std::size_t i = 0; shape.is_array() && i < shape.size(); ++i) {
    std::vector<cv::Point> ring;
    for (const Point point : points_of(shape[i], 2, picture)) ring.emplace_back(cv::Point2d(point.x, point.y));
    if (!ring.empty()) cv::fillPoly(mask, std::vector{ring}, 1);
  }
  return Mask(picture, to_rect(picture), std::move(pixels)).outline();
}

}  // namespace

std::optional<Label> read_coco_shape(const Json& annotation, Size picture, const HeadLayout& head) {
  const auto share_of = [&](Point point) { return Point{point.x / picture.width, point.y / picture.height}; };
  if (annotation.contains("iscrowd") && (annotation["iscrowd"] == 1 || annotation["iscrowd"] == true))
    return std::nullopt;
  const Numbers box = annotation.at("bbox");
  if (box.size() != 4) fail(ErrorKind::input, "a label's bbox has {} numbers, and not 4", box.size());
  if (box[2] <= 0 || box[3] <= 0) return std::nullopt;
  const Polygon corners = points_of({box[0], box[1], box[0] + box[2], box[1] + box[3]}, 2, picture);
  Label label{.box = bounds(std::array{share_of(corners[0]), share_of(corners[1])})};

  if (head.task == Task::segment || head.task == Task::obb) {
    const Polygon outline =
        annotation.contains("segmentation") ? outline_of(annotation["segmentation"], picture) : Polygon();
    for (const Point point : outline) label.outline.push_back(share_of(point));
    if (label.outline.empty()) fail(ErrorKind::input, "a label is a box, and {} needs a polygon", to_string(head.task));
  }
  if (head.task != Task::pose) return label;
  const Numbers keypoints = annotation.value("keypoints", Numbers());
  if (std::ssize(keypoints) != std::ptrdiff_t{3} * head.keypoints.count)
    fail(ErrorKind::input, "a label has {} keypoints, and the model's {}", keypoints.size() / 3, head.keypoints.count);
  for (const Point point : points_of(keypoints, 3, picture))
    label.keypoints.push_back(keypoints[3 * label.keypoints.size() + 2] > 0 ? std::optional(share_of(point))
                                                                            : std::nullopt);
  return std::ranges::any_of(label.keypoints, &std::optional<Point>::has_value) ? std::optional(label) : std::nullopt;
}

}  // namespace tercel
