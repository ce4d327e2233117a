#include "base/error.h"
#include "geometry/shapes.h"
#include "tercel/image_info.h"

namespace tercel {
namespace {

/// Edges count as inside, also when rounding has moved a point just past one.
bool contains(const Box& box, Point point) {
  constexpr double kSlack = 1e-6;
  return box.width() > kSlack && box.height() > kSlack && point.x >= box.x1 - kSlack && point.x <= box.x2 + kSlack &&
         point.y >= box.y1 - kSlack && point.y <= box.y2 + kSlack;
}

}  // namespace

Points::Points(std::vector<Point> points, Size canvas) : points_(std::move(points)), canvas_(canvas) {
  if (canvas.empty()) fail(ErrorKind::argument, "a canvas cannot be {}x{}", canvas.width, canvas.height);
  visible_.reserve(points_.size());
  for (const Point point : points_) visible_.push_back(contains(to_box(canvas), point));
}

Points Points::moved(const Transform& transform, Size canvas, const Box& shown) const {
  Points next = *this;
  next.canvas_ = canvas;
  for (std::size_t i = 0; i < size(); ++i) {
    next.points_[i] = transform(points_[i]);
    next.visible_[i] = visible_[i] && contains(shown, next.points_[i]);
  }
  return next;
}

Points Points::resize(Size size) const { return ImageInfo(canvas_).resize(size).to_current(*this); }

Points Points::resize_shorter(int side, std::optional<int> max_size) const {
  return ImageInfo(canvas_).resize_shorter(side, max_size).to_current(*this);
}

Points Points::pad(Padding padding) const { return ImageInfo(canvas_).pad(padding).to_current(*this); }

Points Points::clamp() const {
  Points next = *this;
  for (Point& point : next.points_) point = tercel::clamp(point, canvas_);
  return next;
}

}  // namespace tercel
