#include "tercel/result.h"

#include <algorithm>
#include <numeric>

namespace tercel {

std::vector<int> Result::top(std::size_t count) const {
  std::vector<int> labels(probabilities.size());
  std::iota(labels.begin(), labels.end(), 0);
  const auto end = labels.begin() + static_cast<std::ptrdiff_t>(std::min(count, labels.size()));
  std::ranges::partial_sort(labels, end, {}, [&](int label) { return std::pair(-probabilities[label], label); });
  labels.erase(end, labels.end());
  return labels;
}

Polygon Result::polygon(const Detection& detection) const {
  if (!detection.mask) return {};
  Polygon outline = detection.mask->outline();
  if (!retina_masks) outline = geometry.to_original(std::move(outline));
  for (Point& point : outline) point = clamp(point, size());
  return outline;
}

Mask Result::original_mask(const Detection& detection) const {
  if (!detection.mask) return {};
  return retina_masks ? *detection.mask : geometry.to_original(*detection.mask);
}

}  // namespace tercel
