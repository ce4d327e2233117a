#include "tasks/map_rows.h"
#include "tasks/results/results.h"

namespace tercel {

void add_depth_map(const Tensor& depths, const ImageInfo& geometry, Result& result) {
  PixelMap<float>& map = result.depth;
  map.size = geometry.original_size();
  map.values.reserve(static_cast<std::size_t>(map.size.width) * map.size.height);
  MapRows rows(depths, geometry, true);
  for (int y = 0; y < map.size.height; ++y) {
    const std::span<const float> row = rows(y);
    map.values.insert(map.values.end(), row.begin(), row.end());
  }
}

}  // namespace tercel
