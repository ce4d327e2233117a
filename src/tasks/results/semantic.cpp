#include <algorithm>
#include <limits>
#include <utility>

#include "base/error.h"
#include "geometry/shapes.h"
#include "tasks/map_rows.h"
#include "tasks/results/results.h"

namespace tercel {
namespace {

/// With one class, a pixel has it where its logit is above 0.
void label_best(const Tensor& logits, const ImageInfo& geometry, PixelMap<std::uint16_t>& map) {
  const std::size_t width = map.size.width;
  const std::int64_t classes = logits.shape()[0];
  MapRows rows(logits, geometry, false);
  std::vector<float> best(width);
  std::vector<std::int32_t> labels(width);  // As wide as the scores, so that the loop over both is vectorised.
  for (int y = 0; y < map.size.height; ++y) {
    std::ranges::fill(best, classes == 1 ? 0 : -std::numeric_limits<float>::infinity());
    std::ranges::fill(labels, kNoLabel);
    const float* row = rows(y).data();
    for (std::int32_t label = 0; label < classes; ++label, row += width) {
      for (std::size_t x = 0; x < width; ++x) {
        labels[x] = row[x] > best[x] ? label : labels[x];
        best[x] = row[x] > best[x] ? row[x] : best[x];
      }
    }
    map.values.insert(map.values.end(), labels.begin(), labels.end());
  }
}

/// The source pixel of each resized one, within the block from `start`.
std::vector<std::size_t> nearest(int start, int source, int target, const Arithmetic& arithmetic) {
  std::vector<std::size_t> indices(target);
  const float scale = static_cast<float>(source) / static_cast<float>(target);
  const double reciprocal = 1 / (static_cast<double>(target) / source);
  for (int i = 0; i < target; ++i) {
    const double position = arithmetic.scales_labels_in_double ? i * reciprocal : static_cast<float>(i) * scale;
    indices[i] = start + std::min(static_cast<int>(position), source - 1);
  }
  return indices;
}

/// With one class, the map holds 1 for it and 0 for the background.
void copy_labels(const Tensor& labels, const HeadLayout& head, const ImageInfo& geometry,
                 PixelMap<std::uint16_t>& map) {
  const int classes = head.classes;
  const Size size{static_cast<int>(labels.shape().back()), static_cast<int>(labels.shape()[labels.rank() - 2])};
  const Rect content = round_to_rect(geometry.content());
  const std::vector<std::size_t> across = nearest(0, size.width, geometry.size().width, head.arithmetic);
  const std::vector<std::size_t> down = nearest(0, size.height, geometry.size().height, head.arithmetic);
  const std::vector<std::size_t> columns = nearest(content.x, content.width, map.size.width, head.arithmetic);
  for (const std::size_t y : nearest(content.y, content.height, map.size.height, head.arithmetic)) {
    for (const std::size_t x : columns) {
      const float label =
          labels.elements<const float>()[down[y] * size.width + across[x]] - (classes == 1 ? 1.0F : 0.0F);
      map.values.push_back(label >= 0 && label < static_cast<float>(classes) ? static_cast<std::uint16_t>(label)
                                                                             : kNoLabel);
    }
  }
}

}  // namespace

void add_semantic_map(const Tensor& output, const ImageInfo& geometry, const HeadLayout& head,
                      const Selection& selection, Result& result) {
  if (std::cmp_greater(head.classes, kNoLabel))
    fail(ErrorKind::limit, "it has {} classes, and a semantic map holds {}", head.classes, kNoLabel);
  PixelMap<std::uint16_t>& map = result.semantic;
  map.size = geometry.original_size();
  map.values.reserve(static_cast<std::size_t>(map.size.width) * map.size.height);
  if (head.layout == Layout::class_scores) {
    label_best(output, geometry, map);
  } else {
    copy_labels(output, head, geometry, map);
  }
  if (!selection.classes) return;
  std::vector<bool> wanted(kNoLabel + 1);
  for (const int label : *selection.classes) {
    if (label >= 0 && label < head.classes) wanted[label] = true;
  }
  std::ranges::replace_if(map.values, [&](std::uint16_t label) { return !wanted[label]; }, kNoLabel);
}

}  // namespace tercel
