#include <algorithm>
#include <cmath>
#include <utility>

#include "base/error.h"
#include "bindings/parts.h"
#include "preprocess/preprocess.h"
#include "sinks/render/pixel_maps.h"

namespace tercel::python {
namespace {

/// One part of a result, if it is there.
template <class T, std::size_t kRank>
class Part {
 public:
  Part(const nb::dict& parts, const char* name) : name_(name) {
    if (parts.contains(name) && !nb::try_cast(parts[name], array_, false))
      fail(ErrorKind::argument, "{} must have {} axes", name, kRank);
  }

  explicit operator bool() const { return array_.is_valid(); }
  const Dense<T, kRank>& array() const { return array_; }
  std::size_t shape(std::size_t axis) const { return array_.shape(axis); }
  std::span<const T> values() const { return {array_.data(), array_.size()}; }

  /// Of one detection. Each is a number that can be drawn.
  std::span<const float> row(std::size_t index) const {
    const std::span row = values().subspan(index * (array_.size() / shape(0)), array_.size() / shape(0));
    constexpr float kLargest = 1e9F;
    require(std::ranges::all_of(row, [](float value) { return std::abs(value) <= kLargest; }), "finite numbers");
    return row;
  }

  void require(bool holds, std::string_view expected) const {
    if (!holds) fail(ErrorKind::argument, "{} must have {}", name_, expected);
  }
  void require_rows(std::size_t count) const { require(shape(0) == count, "a row for each box"); }
  void require_size(Size size) const { require(size_of(shape(0), shape(1)) == size, "the picture's height and width"); }

 private:
  const char* name_;
  Dense<T, kRank> array_;
};

void add_boxes(const Part<float, 2>& boxes, bool rotated, std::size_t classes, Result& result) {
  const std::size_t sides = rotated ? 5 : 4;
  const bool is_tracked = boxes.shape(1) == sides + 3;
  boxes.require(is_tracked || boxes.shape(1) == sides + 2, fmt::format("{} or {} columns", sides + 2, sides + 3));
  for (std::size_t i = 0; i < boxes.shape(0); ++i) {
    const std::span<const float> row = boxes.row(i);
    if (row.back() < 0 || row.back() >= static_cast<double>(classes))
      fail(ErrorKind::argument, "class {} is not in names", row.back());
    Detection& found = result.detections.emplace_back(
        Detection{static_cast<int>(row.back()), row[row.size() - 2], {row[0], row[1], row[2], row[3]}});
    if (is_tracked) found.track_id = static_cast<std::int64_t>(row[sides]);
    if (!rotated) continue;
    found.rotated = RotatedBox{{row[0], row[1]}, row[2], row[3], row[4]};
    found.box = bounds(found.rotated->corners());
  }
}

void add_keypoints(const Part<float, 3>& keypoints, Result& result) {
  const std::size_t values = keypoints.shape(2);
  keypoints.require_rows(result.detections.size());
  keypoints.require(values == 2 || values == 3, "2 or 3 values for each point");
  for (std::size_t i = 0; Detection& found : result.detections) {
    for (std::span<const float> rest = keypoints.row(i++); !rest.empty(); rest = rest.subspan(values))
      found.keypoints.push_back({{rest[0], rest[1]}, values == 3 ? std::optional(rest[2]) : std::nullopt});
  }
}

void read_lines(const Part<float, 3>& corners, const nb::list& texts, Result& result) {
  corners.require_rows(result.detections.size());
  corners.require(corners.shape(1) == 4 && corners.shape(2) == 2 && texts.size() == corners.shape(0),
                  "four points and a text for each line");
  for (std::size_t i = 0; i < result.detections.size(); ++i) {
    const std::span<const float> row = corners.row(i);
    result.detections[i].corners = Quad{{{row[0], row[1]}, {row[2], row[3]}, {row[4], row[5]}, {row[6], row[7]}}};
    if (texts[i].is_none()) continue;
    const auto text = nb::cast<nb::bytes>(texts[i]);
    result.detections[i].text.emplace(text.c_str(), text.size());
  }
}

/// It stores only the block that has the set pixels.
Mask to_mask(const std::uint8_t* plane, Size canvas) {
  const auto row = [&](int y) {
    return std::string_view(reinterpret_cast<const char*>(plane) + std::ptrdiff_t{y} * canvas.width, canvas.width);
  };
  int left = canvas.width;
  int top = canvas.height;
  int right = 0;
  int bottom = 0;
  for (int y = 0; y < canvas.height; ++y) {
    const std::size_t first = row(y).find('\1');
    if (first == std::string_view::npos) continue;
    left = std::min(left, static_cast<int>(first));
    right = std::max(right, static_cast<int>(row(y).rfind('\1')) + 1);
    top = std::min(top, y);
    bottom = y + 1;
  }
  if (right == 0) return {canvas, {}, {}};
  std::vector<std::uint8_t> pixels;
  for (int y = top; y < bottom; ++y) pixels.insert(pixels.end(), row(y).begin() + left, row(y).begin() + right);
  return {canvas, {left, top, right - left, bottom - top}, std::move(pixels)};
}

}  // namespace

Result from_masks(const Dense<std::uint8_t, 3>& masks, Size size, const ImageInfo* geometry) {
  const Size canvas = size_of(masks.shape(1), masks.shape(2));
  const bool fits =
      geometry != nullptr && geometry->original_size() == size && (geometry->size() == canvas || canvas == size);
  Result result{.geometry = fits ? *geometry : plan_input({.size = canvas, .stride = 1}, size),
                .retina_masks = canvas == size};
  for (std::size_t i = 0; i < masks.shape(0); ++i)
    result.detections.push_back({.mask = to_mask(masks.data() + i * masks.shape(1) * masks.shape(2), canvas)});
  return result;
}

Result from_parts(const nb::dict& parts, Size size, std::size_t classes, const ImageInfo* geometry) {
  Result result{.geometry = geometry != nullptr && geometry->original_size() == size ? *geometry : ImageInfo(size)};
  if (const Part<float, 2> obb(parts, "obb"); obb) {
    add_boxes(obb, true, classes, result);
  } else if (const Part<float, 2> boxes(parts, "boxes"); boxes) {
    add_boxes(boxes, false, classes, result);
  }
  if (const Part<float, 3> keypoints(parts, "keypoints"); keypoints) add_keypoints(keypoints, result);
  if (const Part<float, 3> corners(parts, "corners"); corners)
    read_lines(corners, nb::cast<nb::list>(parts["texts"]), result);
  if (const Part<std::uint8_t, 3> masks(parts, "masks"); masks) {
    masks.require_rows(result.detections.size());
    Result masked = from_masks(masks.array(), size, geometry);
    for (std::size_t i = 0; Detection& found : result.detections) found.mask = std::move(masked.detections[i++].mask);
    result.geometry = masked.geometry;
    result.retina_masks = masked.retina_masks;
  }

  if (const Part<float, 1> probs(parts, "probs"); probs) {
    probs.require(probs.shape(0) <= classes, "no more values than there are names");
    probs.require(std::ranges::none_of(probs.values(), [](float value) { return std::isnan(value); }), "no NaN");
    result.probabilities.assign(probs.values().begin(), probs.values().end());
  }
  if (const Part<std::int32_t, 2> map(parts, "semantic_mask"); map) {
    map.require_size(size);
    result.semantic.size = size;
    for (const std::int32_t stored : map.values()) result.semantic.values.push_back(label_stored_as(stored, classes));
  }
  if (const Part<float, 2> depth(parts, "depth"); depth) {
    depth.require_size(size);
    result.depth = {size, {depth.values().begin(), depth.values().end()}};
  }
  return result;
}

}  // namespace tercel::python
