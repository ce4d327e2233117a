#include "sinks/dataset/forms.h"

#include <fmt/format.h>
#include <cmath>
#include <nlohmann/json.hpp>

#include "base/json.h"
#include "geometry/quad.h"
#include "sinks/render/skeleton.h"

namespace tercel {
namespace {

using OrderedJson = nlohmann::ordered_json;

constexpr int kVisible = 2;  // In both forms. 0 means that a keypoint is not labelled.

// COCO's person.
constexpr auto kKeypointNames =
    std::to_array<std::string_view>({"nose", "left_eye", "right_eye", "left_ear", "right_ear", "left_shoulder",
                                     "right_shoulder", "left_elbow", "right_elbow", "left_wrist", "right_wrist",
                                     "left_hip", "right_hip", "left_knee", "right_knee", "left_ankle", "right_ankle"});

double to_hundredths(double value) { return std::round(value * 100) / 100; }

bool is_labelled(const Keypoint& keypoint) { return keypoint.confidence.value_or(1) >= 0.5F; }

/// Empty for an upright box. A mask that is too small to have an outline has its box's.
Polygon outline_of(const Result& result, const Detection& found) {
  Polygon outline = result.polygon(found);
  std::optional<Quad> corners = four_corners(found);
  if (found.mask && outline.size() < 3) corners = corners_of(found.box);
  if (corners) outline.assign(corners->begin(), corners->end());
  for (Point& point : outline) point = clamp(point, result.size());
  return outline;
}

/// Those that lie in the picture.
void for_each_object(const Result& result, const auto& visit) {
  for (const Detection& found : result.detections) {
    const Box box = clamp(found.box, result.size());
    if (box.width() > 0 && box.height() > 0) visit(found, box, outline_of(result, found));
  }
}

double area_of(const Polygon& ring) {
  double twice = 0;
  for (Point before = ring.back(); const Point point : ring) {
    twice += before.x * point.y - before.y * point.x;
    before = point;
  }
  return std::abs(twice) / 2;
}

void add_keypoints(const Result& result, const Detection& found, OrderedJson& annotation) {
  for (const Keypoint& keypoint : found.keypoints) {
    const Point point = is_labelled(keypoint) ? clamp(keypoint.position, result.size()) : Point();
    OrderedJson& values = annotation["keypoints"];
    values.push_back(to_hundredths(point.x));
    values.push_back(to_hundredths(point.y));
    values.push_back(is_labelled(keypoint) ? kVisible : 0);
  }
  if (!found.keypoints.empty()) annotation["num_keypoints"] = std::ranges::count_if(found.keypoints, is_labelled);
}

OrderedJson category_of(std::size_t label, const std::string& name, int keypoints) {
  OrderedJson category{{"id", label + 1}, {"name", name}, {"supercategory", ""}};
  const bool is_person = keypoints == std::ssize(kKeypointNames);
  for (int i = 0; i < keypoints; ++i)
    category["keypoints"].push_back(is_person ? std::string(kKeypointNames.at(i)) : std::to_string(i));
  if (keypoints > 0) category["skeleton"] = OrderedJson::array();
  for (const Limb& limb : is_person ? std::span(kLimbs) : std::span<const Limb>())
    category["skeleton"].push_back({limb.from + 1, limb.to + 1});
  return category;
}

}  // namespace

std::string yolo_labels(const Result& result) {
  const auto shares = [size = result.size()](Point point) {
    return fmt::format(" {:g} {:g}", point.x / size.width, point.y / size.height);
  };
  std::string text;
  for_each_object(result, [&](const Detection& found, const Box& box, const Polygon& outline) {
    text += std::to_string(found.label);
    for (const Point point : outline.empty() ? Polygon{box.center(), {box.width(), box.height()}} : outline)
      text += shares(point);
    for (const Keypoint& keypoint : found.keypoints) {
      text += shares(is_labelled(keypoint) ? clamp(keypoint.position, result.size()) : Point());
      if (keypoint.confidence) text += fmt::format(" {}", is_labelled(keypoint) ? kVisible : 0);
    }
    text += '\n';
  });
  return text;
}

std::string yolo_description(Names names, KeypointShape keypoints, std::string_view images) {
  std::string text =
      fmt::format("# A model made these labels. Check them before you train on them.\ntrain: {0}\nval: {0}\n", images);
  if (keypoints.count > 0) text += fmt::format("kpt_shape: [{}, {}]\n", keypoints.count, keypoints.values);
  if (keypoints.count == std::ssize(kKeypointNames))
    text += "flip_idx: [0, 2, 1, 4, 3, 6, 5, 8, 7, 10, 9, 12, 11, 14, 13, 16, 15]\n";
  text += "names:\n";
  // A string of JSON is one of YAML, in which no name becomes a number or a truth.
  for (std::size_t label = 0; label < names.size(); ++label)
    text += fmt::format("  {}: {}\n", label, dumped<OrderedJson>(names[label]));
  return text;
}

void CocoDataset::add(const Result& result, const std::string& file_name) {
  images_ += ",\n" + dumped<OrderedJson>({{"id", ++pictures_},
                                          {"file_name", file_name},
                                          {"width", result.size().width},
                                          {"height", result.size().height}});
  for_each_object(result, [&](const Detection& found, const Box& box, const Polygon& outline) {
    OrderedJson annotation{
        {"id", ++objects_},
        {"image_id", pictures_},
        {"category_id", found.label + 1},
        {"bbox",
         {to_hundredths(box.x1), to_hundredths(box.y1), to_hundredths(box.width()), to_hundredths(box.height())}},
        {"area", to_hundredths(outline.empty() ? box.width() * box.height() : area_of(outline))},
        {"iscrowd", 0},
        {"segmentation", OrderedJson::array()},
        {"score", std::round(found.score * 1e5) / 1e5}};
    for (const Point point : outline) {
      annotation["segmentation"][0].push_back(to_hundredths(point.x));
      annotation["segmentation"][0].push_back(to_hundredths(point.y));
    }
    add_keypoints(result, found, annotation);
    if (found.track_id) annotation["attributes"]["track_id"] = *found.track_id;
    if (found.text) annotation["attributes"]["text"] = *found.text;
    annotations_ += ",\n" + dumped(annotation);
  });
}

std::string CocoDataset::text(Names names, KeypointShape keypoints) const {
  std::string categories;
  for (std::size_t label = 0; label < names.size(); ++label)
    categories += ",\n" + dumped(category_of(label, names[label], keypoints.count));
  const auto list = [](std::string_view entries) { return entries.substr(entries.empty() ? 0 : 1); };
  return fmt::format(
      R"({{"info":{{"description":"Model-labelled"}},"licenses":[],"categories":[{}],"images":[{}],"annotations":[{}]}})"
      "\n",
      list(categories), list(images_), list(annotations_));
}

}  // namespace tercel
