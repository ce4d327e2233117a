#pragma once

#include <opencv2/core/matx.hpp>

#include "tercel/image_info.h"

namespace tercel::tracking {

/// A Kalman filter of constant velocity for a box. Its noise is diagonal and a camera mixes only x with y, so the
/// centre and the shape never depend on each other, and no matrix is larger than 2 x 2.
class BoxFilter {
 public:
  /// `by_aspect` follows width / height and the height, as ByteTrack does, in place of the two sides.
  BoxFilter(const RotatedBox& first, bool by_aspect);

  /// The angle is not filtered: it is the latest detection's, turned by halves to be near the one before.
  RotatedBox box() const;

  /// One frame on. Without `keeps_growing` the size stays as it is.
  void predict(bool keeps_growing);
  /// `doubt` multiplies the measurement's variance.
  void correct(const RotatedBox& seen, double doubt);
  /// `motion` is a similarity. An upright box grows to the bounds of its turned self.
  void follow_camera(const Transform& motion, bool is_rotated);

 private:
  /// Two values and their velocities.
  struct Part {
    cv::Vec2d value;
    cv::Vec2d velocity;
    cv::Matx22d of_values;  // The covariance, in blocks.
    cv::Matx22d across;
    cv::Matx22d of_velocities;

    void predict(const cv::Matx22d& value_noise, const cv::Matx22d& velocity_noise);
    void correct(const cv::Vec2d& seen, const cv::Matx22d& noise);
    void transform(const cv::Matx22d& matrix);
  };

  cv::Vec2d shape_of(const RotatedBox& box) const;
  /// For a deviation of `share` of the box's size.
  cv::Matx22d center_noise(double share) const;
  cv::Matx22d shape_noise(double share, double of_aspect) const;

  bool by_aspect_;
  Part center_;
  Part shape_;
  double angle_;
};

}  // namespace tercel::tracking
