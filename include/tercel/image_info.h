#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "tercel/api.h"
#include "tercel/geometry.h"
#include "tercel/image.h"

namespace tercel {

/// Pixels added on each side. A negative amount cuts.
struct Padding {
  int left = 0;
  int top = 0;
  int right = 0;
  int bottom = 0;

  static Padding all(int amount) { return {amount, amount, amount, amount}; }
  static Padding symmetric(int horizontal, int vertical) { return {horizontal, vertical, horizontal, vertical}; }
  friend bool operator==(const Padding&, const Padding&) = default;
};

/// Current pixels for each original pixel, along the current x and y axes. Always positive.
struct Scale {
  double x = 1;
  double y = 1;
};

/// How a resize computes its pixels. All of them sample at pixel centres.
enum class Interpolation : std::uint8_t { nearest, bilinear, bilinear_antialiased, bicubic, area };

/// The map (x, y) -> (xx * x + xy * y + dx, yx * x + yy * y + dy).
struct TERCEL_API Transform {
  double xx = 1;
  double xy = 0;
  double dx = 0;
  double yx = 0;
  double yy = 1;
  double dy = 0;

  Point operator()(Point p) const { return {xx * p.x + xy * p.y + dx, yx * p.x + yy * p.y + dy}; }

  /// The map that applies this one first, and `next` to its result.
  Transform then(const Transform& next) const;
  Transform inverse() const;
};

class Points;

/// What has happened to a picture since it was loaded: one composed map from the upright original to the current
/// canvas, and the part of that canvas which holds real pixels. It holds no pixels itself.
///
/// It is immutable: each step returns a new one. Sizes follow torchvision's rules. A step with an impossible
/// argument throws an Error of kind `argument`.
class TERCEL_API ImageInfo {
 public:
  ImageInfo() = default;
  explicit ImageInfo(Size original, PixelFormat color_order = PixelFormat::rgb);
  /// One whose steps are already composed: from what the accessors of these names gave, as when it was stored.
  ImageInfo(Size original_size, Size size, const Transform& transform, const Box& content);

  // Steps.

  [[nodiscard]] ImageInfo resize(Size size, Interpolation interpolation = Interpolation::bilinear) const;
  /// Scales the shorter side to `side`, or less if the longer one would pass `max_size`.
  [[nodiscard]] ImageInfo resize_shorter(int side, std::optional<int> max_size = std::nullopt,
                                         Interpolation interpolation = Interpolation::bilinear) const;
  /// Scales the longer side to `max_size`.
  [[nodiscard]] ImageInfo resize_longer(int max_size, Interpolation interpolation = Interpolation::bilinear) const;
  /// What the window takes from beyond the canvas becomes padding.
  [[nodiscard]] ImageInfo crop(Rect window) const;
  [[nodiscard]] ImageInfo center_crop(Size size) const;
  [[nodiscard]] ImageInfo resized_crop(Rect window, Size size,
                                       Interpolation interpolation = Interpolation::bilinear) const;
  [[nodiscard]] ImageInfo pad(Padding padding) const;
  [[nodiscard]] ImageInfo flip_horizontal() const;
  [[nodiscard]] ImageInfo flip_vertical() const;
  /// Quarter turns, anticlockwise as seen on a screen; negative ones go clockwise.
  [[nodiscard]] ImageInfo rotate90(int turns = 1) const;
  /// Records value -> (value - mean) / deviation, on top of any earlier normalisation. Each list has one value for
  /// all channels, or one for each. Dividing by 255 is `normalize({0}, {255})`.
  [[nodiscard]] ImageInfo normalize(const std::vector<double>& mean, const std::vector<double>& deviation) const;

  // What rides along unchanged.

  [[nodiscard]] ImageInfo with_index(std::int64_t index) const;
  [[nodiscard]] ImageInfo with_ignored_labels(std::vector<int> labels) const;
  std::int64_t index() const { return index_; }
  const std::vector<int>& ignored_labels() const { return ignored_labels_; }
  PixelFormat color_order() const { return color_order_; }

  // The state after all steps.

  Size size() const { return size_; }
  Size original_size() const { return original_; }
  /// From the original to the current canvas.
  const Transform& transform() const { return transform_; }
  /// The part of the current canvas that shows the original. It has no area if crops have removed all of it.
  Box content() const { return content_; }
  /// The margins around `content()`, to the nearest pixel.
  Padding padding() const;
  Scale scale_factor() const;
  /// Of the latest resize, if there was one.
  std::optional<Interpolation> interpolation() const { return interpolation_; }
  bool normalized() const { return normalized_; }
  /// For each channel: current value = (original value - mean) / deviation.
  std::vector<double> norm_mean() const;
  std::vector<double> norm_std() const;

  // From the original to the current canvas, and back. Nothing is clamped, so each undoes the other.

  Point to_current(Point point) const;
  Point to_original(Point point) const;
  Box to_current(const Box& box) const;
  Box to_original(const Box& box) const;
  Polygon to_current(Polygon polygon) const;
  Polygon to_original(Polygon polygon) const;
  /// Unequal scales shear a tilted box. The result then keeps the centre, the width's side and the area.
  RotatedBox to_current(const RotatedBox& box) const;
  RotatedBox to_original(const RotatedBox& box) const;
  /// Each pixel takes the value under its centre. What lies outside `content()` is dropped.
  Mask to_current(const Mask& mask) const;
  Mask to_original(const Mask& mask) const;
  /// Points outside `content()` keep their coordinates and stop being visible.
  Points to_current(const Points& points) const;
  Points to_original(const Points& points) const;

 private:
  ImageInfo moved(const Transform& step, Size size) const;

  Size original_;
  Size size_;
  Transform transform_;
  Box content_;
  std::optional<Interpolation> interpolation_;
  PixelFormat color_order_ = PixelFormat::rgb;
  bool normalized_ = false;
  std::array<double, 4> mean_{0, 0, 0, 0};
  std::array<double, 4> deviation_{1, 1, 1, 1};
  std::int64_t index_ = 0;
  std::vector<int> ignored_labels_;
};

/// Points that know their canvas, and which of them are still on it. Immutable, like ImageInfo, which takes them
/// through every other step.
class TERCEL_API Points {
 public:
  /// Those off the canvas start invisible.
  Points(std::vector<Point> points, Size canvas);

  [[nodiscard]] Points resize(Size size) const;
  [[nodiscard]] Points resize_shorter(int side, std::optional<int> max_size = std::nullopt) const;
  /// Points that negative padding cuts off are not moved onto the border: they stop being visible.
  [[nodiscard]] Points pad(Padding padding) const;
  /// Moves each point to the nearest place on the canvas, its right and bottom edges included.
  [[nodiscard]] Points clamp() const;

  Size canvas() const { return canvas_; }
  std::size_t size() const { return points_.size(); }
  std::span<const Point> coordinates() const { return points_; }
  Point operator[](std::size_t index) const { return points_[index]; }
  /// False once any step has left this point outside the picture.
  bool visible(std::size_t index) const { return visible_[index]; }

 private:
  friend class ImageInfo;

  Points moved(const Transform& transform, Size canvas, const Box& shown) const;

  std::vector<Point> points_;
  std::vector<bool> visible_;
  Size canvas_;
};

}  // namespace tercel
