#include "tercel/region.h"

#include "geometry/quad.h"

namespace tercel {

Region::Region(const Box& box) : corners_(corners_of(box)) {}

Region::Region(const RotatedBox& box) {
  const auto [bottom_right, top_right, top_left, bottom_left] = box.corners();
  corners_ = {top_left, top_right, bottom_right, bottom_left};
}

Region::Region(const Detection& detection)
    : Region(detection.corners.value_or(
          (detection.rotated ? Region(*detection.rotated) : Region(detection.box)).corners_)) {}

bool Region::is_upright() const { return corners_ == corners_of(bounds(corners_)); }

}  // namespace tercel
