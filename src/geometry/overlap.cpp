#include "geometry/overlap.h"

#include <cmath>

namespace tercel {

Gaussian::Gaussian(const RotatedBox& box) : mean(box.center) {
  const double along = box.width * box.width / 12;
  const double across = box.height * box.height / 12;
  const double cosine = std::cos(box.angle);
  const double sine = std::sin(box.angle);
  xx = along * cosine * cosine + across * sine * sine;
  yy = along * sine * sine + across * cosine * cosine;
  xy = (along - across) * cosine * sine;
  root_determinant = std::sqrt(along * across);
}

double prob_iou(const Gaussian& a, const Gaussian& b) {
  constexpr double kTiny = 1e-7;
  const double xx = a.xx + b.xx;
  const double yy = a.yy + b.yy;
  const double xy = a.xy + b.xy;
  const double dx = a.mean.x - b.mean.x;
  const double dy = a.mean.y - b.mean.y;
  const double determinant = xx * yy - xy * xy;
  const double apart = (yy * dx * dx - 2 * xy * dx * dy + xx * dy * dy) / determinant / 4;
  const double unlike = std::log(determinant / (4 * a.root_determinant * b.root_determinant)) / 2;
  const double bhattacharyya = std::clamp(apart + unlike, kTiny, 100.0);
  return 1 - std::sqrt(1 - std::exp(-bhattacharyya) + kTiny);
}

}  // namespace tercel
