#include "geometry/overlap.h"

#include <cmath>
#include <numeric>

#include "geometry/shapes.h"

namespace tercel {
namespace {

constexpr double kTiny = 1e-7;

}  // namespace

std::int64_t shared_pixels(const Mask& a, const Mask& b) {
  const Rect common = intersection(a.region(), b.region());
  const auto row_of = [&](const Mask& mask, int y) {
    const Rect region = mask.region();
    return mask.pixels().data() + static_cast<std::size_t>(y - region.y) * region.width + (common.x - region.x);
  };
  std::int64_t count = 0;
  for (int y = common.y; y < common.bottom(); ++y)
    count += std::inner_product(row_of(a, y), row_of(a, y) + common.width, row_of(b, y), 0);
  return count;
}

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

Box reach_of(const Gaussian& blob, double least) {
  // The distance is at least dx * dx / (4 * (a.xx + b.xx)), and likewise in y.
  const double most_distance = std::max(-std::log(1 + kTiny - (1 - least) * (1 - least)), 0.0);
  const double x = 2 * std::sqrt(most_distance * blob.xx);
  const double y = 2 * std::sqrt(most_distance * blob.yy);
  return {blob.mean.x - x, blob.mean.y - y, blob.mean.x + x, blob.mean.y + y};
}

}  // namespace tercel
