// ImageInfo's steps and state. mapping.cpp takes shapes through it.

#include "tercel/image_info.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/error.h"
#include "geometry/shapes.h"

namespace tercel {
namespace {

Size valid_size(std::int64_t width, std::int64_t height) {
  if (std::min(width, height) < 1 || std::max(width, height) > std::numeric_limits<int>::max()) {
    fail(ErrorKind::argument, "a picture cannot be {}x{}", width, height);
  }
  return {static_cast<int>(width), static_cast<int>(height)};
}

/// Gives the two lengths the orientation of `like`.
Size oriented(std::int64_t shorter, std::int64_t longer, Size like) {
  return like.width <= like.height ? valid_size(shorter, longer) : valid_size(longer, shorter);
}

Transform shift(double x, double y) { return {.dx = x, .dy = y}; }

/// Where a centred window starts. When it is larger than the side, the odd pixel of padding goes last.
int centered_start(int side, int window) {
  return window > side ? -((window - side) / 2) : round_half_even((side - window) / 2.0);
}

}  // namespace

Transform Transform::then(const Transform& next) const {
  const Point origin = next({dx, dy});
  return {next.xx * xx + next.xy * yx, next.xx * xy + next.xy * yy, origin.x,
          next.yx * xx + next.yy * yx, next.yx * xy + next.yy * yy, origin.y};
}

Transform Transform::inverse() const {
  const double determinant = xx * yy - xy * yx;
  return shift(-dx, -dy).then({yy / determinant, -xy / determinant, 0, -yx / determinant, xx / determinant, 0});
}

ImageInfo::ImageInfo(Size original, PixelFormat color_order)
    : original_(valid_size(original.width, original.height)),
      size_(original),
      content_(to_box(original)),
      color_order_(color_order) {}

ImageInfo::ImageInfo(Size original_size, Size size, const Transform& transform, const Box& content)
    : original_(valid_size(original_size.width, original_size.height)),
      size_(valid_size(size.width, size.height)),
      transform_(transform),
      content_(content) {}

ImageInfo ImageInfo::moved(const Transform& step, Size size) const {
  valid_size(size_.width, size_.height);
  ImageInfo next = *this;
  next.size_ = valid_size(size.width, size.height);
  next.transform_ = transform_.then(step);
  next.content_ = clamp(bounds(std::array{step({content_.x1, content_.y1}), step({content_.x2, content_.y2})}), size);
  return next;
}

ImageInfo ImageInfo::resize(Size size, Interpolation interpolation) const {
  ImageInfo next = moved(
      {.xx = static_cast<double>(size.width) / size_.width, .yy = static_cast<double>(size.height) / size_.height},
      size);
  next.interpolation_ = interpolation;
  return next;
}

ImageInfo ImageInfo::resize_shorter(int side, std::optional<int> max_size, Interpolation interpolation) const {
  valid_size(std::min(side, size_.width), size_.height);
  if (max_size && *max_size <= side) {
    fail(ErrorKind::argument, "max_size is {}, and must be more than the shorter side, {}", *max_size, side);
  }
  std::int64_t shorter = side;
  std::int64_t longer = shorter * std::max(size_.width, size_.height) / std::min(size_.width, size_.height);
  if (max_size && longer > *max_size) {
    shorter = std::max<std::int64_t>(*max_size * shorter / longer, 1);
    longer = *max_size;
  }
  return resize(oriented(shorter, longer, size_), interpolation);
}

ImageInfo ImageInfo::resize_longer(int max_size, Interpolation interpolation) const {
  valid_size(size_.width, size_.height);
  const std::int64_t shorter =
      std::int64_t{max_size} * std::min(size_.width, size_.height) / std::max(size_.width, size_.height);
  return resize(oriented(std::max<std::int64_t>(shorter, 1), max_size, size_), interpolation);
}

ImageInfo ImageInfo::crop(Rect window) const { return moved(shift(0.0 - window.x, 0.0 - window.y), window.size()); }

ImageInfo ImageInfo::center_crop(Size size) const {
  valid_size(size.width, size.height);
  return crop(
      {centered_start(size_.width, size.width), centered_start(size_.height, size.height), size.width, size.height});
}

ImageInfo ImageInfo::resized_crop(Rect window, Size size, Interpolation interpolation) const {
  return crop(window).resize(size, interpolation);
}

ImageInfo ImageInfo::pad(Padding padding) const {
  return moved(shift(padding.left, padding.top), valid_size(std::int64_t{size_.width} + padding.left + padding.right,
                                                            std::int64_t{size_.height} + padding.top + padding.bottom));
}

ImageInfo ImageInfo::flip_horizontal() const {
  return moved({.xx = -1, .dx = static_cast<double>(size_.width)}, size_);
}

ImageInfo ImageInfo::flip_vertical() const { return moved({.yy = -1, .dy = static_cast<double>(size_.height)}, size_); }

ImageInfo ImageInfo::rotate90(int turns) const {
  ImageInfo turned = *this;
  for (int turn = 0; turn < (turns % 4 + 4) % 4; ++turn) {
    const auto [width, height] = turned.size_;
    turned = turned.moved({0, 1, 0, -1, 0, static_cast<double>(width)}, {height, width});
  }
  return turned;
}

ImageInfo ImageInfo::normalize(const std::vector<double>& mean, const std::vector<double>& deviation) const {
  const auto channels = static_cast<std::size_t>(channel_count(color_order_));
  for (const std::size_t count : {mean.size(), deviation.size()}) {
    if (count != 1 && count != channels) {
      fail(ErrorKind::argument, "normalize got {} values for a picture with {} channels", count, channels);
    }
  }
  if (std::ranges::count(deviation, 0.0) > 0) fail(ErrorKind::argument, "normalize cannot divide by a deviation of 0");

  ImageInfo next = *this;
  next.normalized_ = true;
  for (std::size_t c = 0; c < channels; ++c) {
    next.mean_[c] += mean[c % mean.size()] * deviation_[c];
    next.deviation_[c] *= deviation[c % deviation.size()];
  }
  return next;
}

ImageInfo ImageInfo::with_index(std::int64_t index) const {
  ImageInfo next = *this;
  next.index_ = index;
  return next;
}

ImageInfo ImageInfo::with_ignored_labels(std::vector<int> labels) const {
  ImageInfo next = *this;
  next.ignored_labels_ = std::move(labels);
  return next;
}

Padding ImageInfo::padding() const {
  const Rect shown = round_to_rect(content_);
  return {shown.x, shown.y, size_.width - shown.right(), size_.height - shown.bottom()};
}

Scale ImageInfo::scale_factor() const {
  // Steps keep the axes parallel, so one term of each sum is zero.
  return {std::abs(transform_.xx + transform_.xy), std::abs(transform_.yx + transform_.yy)};
}

std::vector<double> ImageInfo::norm_mean() const {
  return {mean_.begin(), mean_.begin() + channel_count(color_order_)};
}

std::vector<double> ImageInfo::norm_std() const {
  return {deviation_.begin(), deviation_.begin() + channel_count(color_order_)};
}

}  // namespace tercel
