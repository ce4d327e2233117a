#include <cmath>
#include <filesystem>
#include <nlohmann/json.hpp>

#include "base/json.h"
#include "base/text.h"
#include "sinks/render/text_forms.h"

namespace tercel {
namespace {

using OrderedJson = nlohmann::ordered_json;

double to_steps(double value, double steps) { return std::round(value * steps) / steps; }

OrderedJson coordinates(std::vector<double> values) {
  for (double& value : values) value = to_steps(value, 1e3);
  return values;
}

int coco_category(int label) {
  int category = label + 1;
  for (const int unused : {12, 26, 29, 30, 45, 66, 68, 69, 71, 83}) category += category >= unused ? 1 : 0;
  return category;
}

/// Lengths of runs of 0 and of 1 in turn, down each column.
std::vector<std::int64_t> run_lengths(const Mask& mask) {
  const Rect region = mask.region();
  const std::int64_t height = mask.canvas().height;
  std::vector<std::int64_t> runs;
  std::int64_t end = 0;  // Of the latest run of 1.
  for (int x = region.x; x < region.right(); ++x) {
    for (int y = region.y; y < region.bottom(); ++y) {
      if (mask.pixels()[static_cast<std::size_t>(y - region.y) * region.width + (x - region.x)] == 0) continue;
      const std::int64_t at = x * height + y;
      if (at > end || runs.empty()) runs.insert(runs.end(), {at - end, 0});
      ++runs.back();
      end = at + 1;
    }
  }
  if (const std::int64_t rest = height * mask.canvas().width - end; rest > 0) runs.push_back(rest);
  return runs;
}

/// From the fourth on, a length is the difference from the one two before. Each is written five bits to a character,
/// lowest first and signed, with a sixth bit that says more follow.
std::string compressed(const std::vector<std::int64_t>& runs) {
  std::string text;
  for (std::size_t i = 0; i < runs.size(); ++i) {
    std::int64_t value = runs[i] - (i > 2 ? runs[i - 2] : 0);
    for (; value < -16 || value > 15; value >>= 5) text += static_cast<char>('0' + 32 + (value & 31));
    text += static_cast<char>('0' + (value & 31));
  }
  return text;
}

void add_shape(const Result& result, const Detection& found, OrderedJson& row) {
  if (const std::optional<RotatedBox>& box = found.rotated) {
    std::vector<double> corners;
    for (const Point corner : box->corners()) corners.insert(corners.end(), {corner.x, corner.y});
    row["rbox"] = coordinates({box->center.x, box->center.y, box->width, box->height, box->angle});
    row["poly"] = coordinates(corners);
    return;
  }
  row["bbox"] = coordinates({found.box.x1, found.box.y1, found.box.width(), found.box.height()});
  if (found.mask) {
    row["segmentation"] = {{"size", {result.size().height, result.size().width}},
                           {"counts", compressed(run_lengths(result.original_mask(found)))}};
  }
  std::vector<double> keypoints;
  for (const auto& [position, confidence] : found.keypoints)
    keypoints.insert(keypoints.end(), {position.x, position.y, confidence.value_or(1)});
  if (!keypoints.empty()) row["keypoints"] = coordinates(keypoints);
}

}  // namespace

std::string coco_rows(const Result& result, const CocoIds& ids) {
  const std::filesystem::path path = result.path;
  const std::optional<std::uint64_t> number = parse_number<std::uint64_t>(path.stem().string());
  OrderedJson picture = number ? OrderedJson(*number) : OrderedJson(path.stem().string());
  if (!ids.picture.empty()) picture = OrderedJson::parse(ids.picture);
  std::string text;
  for (const Detection& found : result.detections) {
    const auto stated = ids.categories.find(found.label);
    const int usual = ids.is_coco ? coco_category(found.label) : found.label + 1;
    OrderedJson row{{"image_id", picture},
                    {"file_name", path.filename().string()},
                    {"category_id", stated != ids.categories.end() ? stated->second : usual},
                    {"score", to_steps(found.score, 1e5)}};
    add_shape(result, found, row);
    text += (text.empty() ? "" : ",\n") + dumped(row);
  }
  return text;
}

}  // namespace tercel
