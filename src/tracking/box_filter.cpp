#include "tracking/box_filter.h"

#include <cmath>
#include <numbers>
#include <opencv2/core.hpp>

namespace tercel::tracking {
namespace {

// Standard deviations. The first two are shares of the box's size.
constexpr double kOfValue = 1.0 / 20;
constexpr double kOfVelocity = 1.0 / 160;
constexpr double kOfAspect = 0.01;
constexpr double kOfAspectVelocity = 1e-5;
constexpr double kOfSeenAspect = 0.1;

cv::Matx22d variances(double first, double second) { return {first * first, 0, 0, second * second}; }

}  // namespace

void BoxFilter::Part::predict(const cv::Matx22d& value_noise, const cv::Matx22d& velocity_noise) {
  value += velocity;
  of_values += across + across.t() + of_velocities + value_noise;
  across += of_velocities;
  of_velocities += velocity_noise;
}

void BoxFilter::Part::correct(const cv::Vec2d& seen, const cv::Matx22d& noise) {
  const cv::Matx22d trust = (of_values + noise).inv();
  const cv::Matx22d value_gain = of_values * trust;
  const cv::Matx22d velocity_gain = across.t() * trust;
  const cv::Vec2d surprise = seen - value;
  value += value_gain * surprise;
  velocity += velocity_gain * surprise;
  of_velocities -= velocity_gain * across;
  across -= value_gain * across;
  of_values -= value_gain * of_values;
}

void BoxFilter::Part::transform(const cv::Matx22d& matrix) {
  value = matrix * value;
  velocity = matrix * velocity;
  for (cv::Matx22d* block : {&of_values, &across, &of_velocities}) *block = matrix * *block * matrix.t();
}

BoxFilter::BoxFilter(const RotatedBox& first, bool by_aspect)
    : by_aspect_(by_aspect), center_{{first.center.x, first.center.y}}, shape_{shape_of(first)}, angle_(first.angle) {
  center_.of_values = center_noise(2 * kOfValue);
  center_.of_velocities = center_noise(10 * kOfVelocity);
  shape_.of_values = shape_noise(2 * kOfValue, kOfAspect);
  shape_.of_velocities = shape_noise(10 * kOfVelocity, kOfAspectVelocity);
}

cv::Vec2d BoxFilter::shape_of(const RotatedBox& box) const {
  return {by_aspect_ ? box.width / box.height : box.width, box.height};
}

cv::Matx22d BoxFilter::center_noise(double share) const {
  return variances(share * shape_.value[by_aspect_ ? 1 : 0], share * shape_.value[1]);
}

cv::Matx22d BoxFilter::shape_noise(double share, double of_aspect) const {
  return variances(by_aspect_ ? of_aspect : share * shape_.value[0], share * shape_.value[1]);
}

RotatedBox BoxFilter::box() const {
  const double height = shape_.value[1];
  return {{center_.value[0], center_.value[1]}, shape_.value[0] * (by_aspect_ ? height : 1), height, angle_};
}

void BoxFilter::predict(bool keeps_growing) {
  if (!keeps_growing) shape_.velocity = {by_aspect_ ? shape_.velocity[0] : 0, 0};
  center_.predict(center_noise(kOfValue), center_noise(kOfVelocity));
  shape_.predict(shape_noise(kOfValue, kOfAspect), shape_noise(kOfVelocity, kOfAspectVelocity));
}

void BoxFilter::correct(const RotatedBox& seen, double doubt) {
  center_.correct({seen.center.x, seen.center.y}, center_noise(kOfValue) * doubt);
  shape_.correct(shape_of(seen), shape_noise(kOfValue, kOfSeenAspect) * doubt);
  angle_ += std::remainder(seen.angle - angle_, std::numbers::pi);
}

void BoxFilter::follow_camera(const Transform& motion, bool is_rotated) {
  center_.transform({motion.xx, motion.xy, motion.yx, motion.yy});
  center_.value += cv::Vec2d(motion.dx, motion.dy);
  if (is_rotated) {
    shape_.transform(cv::Matx22d::eye() * std::hypot(motion.xx, motion.yx));
    angle_ += std::atan2(motion.yx, motion.xx);
  } else {
    shape_.transform({std::abs(motion.xx), std::abs(motion.xy), std::abs(motion.yx), std::abs(motion.yy)});
  }
}

}  // namespace tercel::tracking
