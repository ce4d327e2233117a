// From the map of a DB text detector to lines, as PaddleOCR does it.

#include <algorithm>
#include <clipper.hpp>
#include <cmath>
#include <opencv2/imgproc.hpp>

#include "geometry/quad.h"
#include "geometry/shapes.h"
#include "tasks/results/results.h"

namespace tercel {
namespace {

// In pixels of the map, before and after a box has grown.
constexpr double kThinnestCore = 3;
constexpr double kThinnestLine = 5;

std::vector<std::vector<cv::Point>> find_contours(const cv::Mat1f& map, const TextRules& rules) {
  cv::Mat is_text = map > rules.thresh;
  if (rules.use_dilation) cv::dilate(is_text, is_text, cv::Mat1b::ones(2, 2));
  std::vector<std::vector<cv::Point>> contours;
  cv::findContours(is_text, contours, cv::RETR_LIST, cv::CHAIN_APPROX_SIMPLE);
  contours.resize(std::min<std::size_t>(contours.size(), rules.max_candidates));
  return contours;
}

float mean_within(const cv::Mat1f& map, const Quad& corners) {
  const Box box = bounds(corners);
  const auto index = [](double position, int size) { return std::clamp(static_cast<int>(position), 0, size - 1); };
  const cv::Rect block(cv::Point(index(std::floor(box.x1), map.cols), index(std::floor(box.y1), map.rows)),
                       cv::Point(index(std::ceil(box.x2), map.cols) + 1, index(std::ceil(box.y2), map.rows) + 1));
  std::vector<cv::Point> ring;
  for (const auto [x, y] : corners) ring.emplace_back(static_cast<int>(x - block.x), static_cast<int>(y - block.y));
  cv::Mat1b inside = cv::Mat1b::zeros(block.size());
  cv::fillPoly(inside, std::vector{ring}, 1);
  return static_cast<float>(cv::mean(map(block), inside)[0]);
}

/// The detector was trained on lines that had been shrunk, and this undoes that.
Polygon grown(const Quad& corners, float ratio) {
  const double width = std::hypot(corners[1].x - corners[0].x, corners[1].y - corners[0].y);
  const double height = std::hypot(corners[3].x - corners[0].x, corners[3].y - corners[0].y);
  ClipperLib::Path ring;
  for (const auto [x, y] : corners)
    ring.emplace_back(static_cast<ClipperLib::cInt>(x), static_cast<ClipperLib::cInt>(y));
  ClipperLib::ClipperOffset offset;
  offset.AddPath(ring, ClipperLib::jtRound, ClipperLib::etClosedPolygon);
  ClipperLib::Paths outlines;
  offset.Execute(outlines, width * height * ratio / (2 * (width + height)));

  Polygon points;
  for (const ClipperLib::Path& outline : outlines) {
    for (const ClipperLib::IntPoint& point : outline)
      points.push_back({static_cast<double>(point.X), static_cast<double>(point.Y)});
  }
  return points;
}

std::optional<Detection> line_of(const std::vector<cv::Point>& contour, const cv::Mat1f& map, const TextRules& rules) {
  Polygon points(contour.size());
  std::ranges::transform(contour, points.begin(), [](cv::Point2d point) { return Point{point.x, point.y}; });
  const FittedRectangle core = fit_rectangle(points);
  if (core.shorter_side < kThinnestCore) return std::nullopt;
  const float score = mean_within(map, core.corners);
  if (std::isnan(score) || score < rules.box_thresh) return std::nullopt;
  const Polygon outline = grown(core.corners, rules.unclip_ratio);
  const FittedRectangle line = outline.empty() ? FittedRectangle() : fit_rectangle(outline);
  if (line.shorter_side < kThinnestLine) return std::nullopt;
  return Detection{.score = score, .corners = line.corners};
}

}  // namespace

void add_text_lines(const Tensor& map, const Selection& selection, Result& result) {
  const cv::Mat1f values(static_cast<int>(map.shape()[1]), static_cast<int>(map.shape()[2]),
                         map.elements<float>().data());
  const Size input = result.geometry.size();
  const Transform to_input{.xx = static_cast<double>(input.width) / values.cols,
                           .yy = static_cast<double>(input.height) / values.rows};
  for (const std::vector<cv::Point>& contour : find_contours(values, selection.text_rules)) {
    std::optional<Detection> line = line_of(contour, values, selection.text_rules);
    if (!line || line->score < selection.conf) continue;
    for (Point& corner : line->corners.value()) {
      corner = clamp(result.geometry.to_original(to_input(corner)), result.size());
      corner = {std::nearbyint(corner.x), std::nearbyint(corner.y)};
    }
    line->box = bounds(line->corners.value());
    result.detections.push_back(*std::move(line));
  }
  put_in_reading_order(result.detections);
  result.truncated = result.detections.size() > selection.max_det;
  if (result.truncated) result.detections.resize(selection.max_det);
}

}  // namespace tercel
