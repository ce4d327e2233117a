#include "sinks/render/crop.h"

#include <algorithm>
#include <cmath>
#include <opencv2/imgproc.hpp>

#include "base/pixels.h"
#include "geometry/opencv_view.h"
#include "geometry/quad.h"
#include "geometry/shapes.h"

namespace tercel {
namespace {

/// The whole pixels of a box, which is first cut to the picture.
Rect block_of(const Image& image, const Box& box) {
  return pixels_within({std::floor(box.x1), std::floor(box.y1), std::floor(box.x2), std::floor(box.y2)}, image.size());
}

Image copy_block(const Image& image, Rect block) {
  if (block.empty()) return {};
  return copy_as_bgr(part_of(image, block));
}

Box grown(const Box& box, double gain, double margin) {
  const Point center = box.center();
  const double half_width = box.width() * gain / 2 + margin;
  const double half_height = box.height() * gain / 2 + margin;
  return {center.x - half_width, center.y - half_height, center.x + half_width, center.y + half_height};
}

Image turned_upright(const Image& image, const RotatedBox& box) {
  const Rect block = block_of(image, grown(bounds(box.corners()), 1, 2));
  Image around = copy_block(image, block);
  if (around.empty()) return {};
  const double diagonal = std::hypot(image.width(), image.height());
  const auto side = [&](double length) { return round_half_even(std::clamp(length, 1.0, diagonal)); };
  Image upright({side(box.width), side(box.height)}, PixelFormat::bgr);

  // From the crop's pixel indices to the block's; an index is half a pixel short of its pixel's centre.
  const double cosine = std::cos(box.angle);
  const double sine = std::sin(box.angle);
  const Transform map = Transform{.dx = 0.5 - upright.width() / 2.0, .dy = 0.5 - upright.height() / 2.0}.then(
      {cosine, -sine, box.center.x - block.x - 0.5, sine, cosine, box.center.y - block.y - 0.5});
  cv::warpAffine(as_mat(around), as_mat(upright), cv::Matx23d(map.xx, map.xy, map.dx, map.yx, map.yy, map.dy),
                 {upright.width(), upright.height()}, cv::INTER_LINEAR | cv::WARP_INVERSE_MAP);
  return upright;
}

}  // namespace

Image crop(const Image& image, const Detection& detection) {
  if (detection.corners) return straighten(image, *detection.corners);
  if (detection.rotated) return turned_upright(image, *detection.rotated);
  return copy_block(image, block_of(image, grown(detection.box, 1.02, 5)));
}

}  // namespace tercel
