#pragma once

#include <algorithm>

#include "tercel/geometry.h"

namespace tercel {

/// A box in float32, for decisions that must round as PyTorch's do.
struct FloatBox {
  float x1 = 0;
  float y1 = 0;
  float x2 = 0;
  float y2 = 0;

  static constexpr FloatBox from_center(float x, float y, float width, float height) {
    return {x - width / 2, y - height / 2, x + width / 2, y + height / 2};
  }
  constexpr float area() const { return (x2 - x1) * (y2 - y1); }
  Box widened() const { return {x1, y1, x2, y2}; }
};

/// Intersection over union. NaN for two boxes without area, which therefore pass no threshold.
constexpr float iou(const FloatBox& a, const FloatBox& b) {
  const float width = std::max(std::min(a.x2, b.x2) - std::max(a.x1, b.x1), 0.0F);
  const float height = std::max(std::min(a.y2, b.y2) - std::max(a.y1, b.y1), 0.0F);
  const float shared = width * height;
  return shared / (a.area() + b.area() - shared);
}

/// 0 for two that share no area.
inline double iou(const Box& a, const Box& b) {
  const double width = std::min(a.x2, b.x2) - std::max(a.x1, b.x1);
  const double height = std::min(a.y2, b.y2) - std::max(a.y1, b.y1);
  if (width <= 0 || height <= 0) return 0;
  return width * height / (a.width() * a.height() + b.width() * b.height() - width * height);
}

/// The pixels that two masks on one canvas have in common.
std::int64_t shared_pixels(const Mask& a, const Mask& b);

/// A rotated box as the normal distribution with its mean and covariance.
struct Gaussian {
  explicit Gaussian(const RotatedBox& box);

  Point mean;
  double xx;
  double yy;
  double xy;
  double root_determinant;
};

/// One minus the Hellinger distance between the two: near 1 for equal boxes, and 0 for distant ones.
double prob_iou(const Gaussian& a, const Gaussian& b);

/// Two whose `prob_iou` is above `least` have reaches that overlap.
Box reach_of(const Gaussian& blob, double least);

}  // namespace tercel
