#include "formats/network/windows.h"

#include <algorithm>
#include <limits>

namespace tercel {
namespace {

constexpr float kLowest = std::numeric_limits<float>::lowest();

Expr wrapped(const Expr& map, std::int64_t axis, std::int64_t before, std::int64_t after) {
  Exprs parts{map};
  if (before > 0) parts.insert(parts.begin(), slice(map, axis, -before));
  if (after > 0) parts.push_back(slice(map, axis, 0, after));
  return concat(parts, axis);
}

/// Runtimes disagree on `ceil_mode`, so it becomes more padding at the far ends. No window starts in that padding.
Index far_padding(const PoolWindow& window, const Index& dilations = {1, 1}) {
  Index after = window.padding;
  for (std::size_t axis = 0; window.ceil_mode && axis < after.size(); ++axis)
    after[axis] = std::min(after[axis] + window.strides[axis] - 1, (window.size[axis] - 1) * dilations[axis]);
  return after;
}

std::vector<Attribute> pool_attributes(const PoolWindow& window, const Index& before, const Index& after) {
  return {integers_attribute("kernel_shape", window.size), integers_attribute("strides", window.strides),
          integers_attribute("pads", {before[0], before[1], after[0], after[1]})};
}

Expr mean_pool(const Expr& map, std::vector<Attribute> attributes, bool counts_padding) {
  attributes.push_back(integer_attribute("count_include_pad", counts_padding ? 1 : 0));
  return op("AveragePool", {map}, std::move(attributes));
}

/// [cells, pixels]: whether any part of a pixel along the axis lies in a cell.
Expr overlaps(const Expr& map, std::int64_t axis, const Expr& cells) {
  const Expr pixels = size_of(map, axis);
  // Both are in units of 1 / cells of a pixel.
  const Expr pixel_starts = count_up(pixels) * cells;
  const Expr cell_starts = unsqueeze(count_up(cells) * pixels, 1);
  return op("And", {pixel_starts + cells > cell_starts, pixel_starts < cell_starts + pixels});
}

}  // namespace

Expr padded(const Expr& map, const Margins& margins) {
  const auto& [before, after, fill, value] = margins;
  // Cutting comes last, since a reflection or a wrap can reach what is cut.
  const auto added = [](std::int64_t pixels) { return std::max<std::int64_t>(pixels, 0); };
  const Index pads{0, 0, added(before[0]), added(before[1]), 0, 0, added(after[0]), added(after[1])};
  Expr result = map;
  if (fill == Fill::circular) {
    result = wrapped(wrapped(map, 2, before[0], after[0]), 3, before[1], after[1]);
  } else if (fill == Fill::constant) {
    result = value == 0 ? op("Pad", {map, pads}) : op("Pad", {map, pads, value});
  } else {
    result = op("Pad", {map, pads}, {string_attribute("mode", fill == Fill::reflect ? "reflect" : "edge")});
  }
  for (const std::int64_t axis : {0, 1}) {
    if (before[axis] < 0 || after[axis] < 0)
      result = slice(result, axis + 2, added(-before[axis]), after[axis] < 0 ? after[axis] : kToTheEnd);
  }
  return result;
}

Expr max_pool(const Expr& map, const PoolWindow& window, const Index& dilations) {
  const Index after = far_padding(window, dilations);
  if (dilations == Index{1, 1}) return op("MaxPool", {map}, pool_attributes(window, window.padding, after));
  // ONNX Runtime takes no padding as large as the kernel, however far that is dilated.
  std::vector<Attribute> attributes = pool_attributes(window, {0, 0}, {0, 0});
  attributes.push_back(integers_attribute("dilations", dilations));
  return op("MaxPool", {padded(map, {window.padding, after, Fill::constant, kLowest})}, std::move(attributes));
}

Expr average_pool(const Expr& map, const PoolWindow& window, bool counts_padding) {
  const Index& before = window.padding;
  const Index after = far_padding(window);
  if (after == before || !counts_padding || before == Index{0, 0})
    return mean_pool(map, pool_attributes(window, before, after), counts_padding && after == before);
  // The share of each window that lies within the padding, from a map of ones that includes that padding.
  const Expr ones = expand(1.0F, {1, 1, size_of(map, 2) + 2 * before[0], size_of(map, 3) + 2 * before[1]});
  const Expr shares =
      mean_pool(ones, pool_attributes(window, {0, 0}, {after[0] - before[0], after[1] - before[1]}), true);
  return mean_pool(map, pool_attributes(window, before, after), true) / shares;
}

Expr sum_pool(const Expr& map, const PoolWindow& window) {
  const Expr mean = mean_pool(map, pool_attributes(window, window.padding, far_padding(window)), true);
  return mean * static_cast<float>(window.size[0] * window.size[1]);
}

Expr adaptive_average_along(const Expr& map, std::int64_t axis, const Expr& cells) {
  const Expr members = to_float(overlaps(map, axis, cells));
  const Expr weights = members / op("ReduceSum", {members, 1});
  return axis == 2 ? matmul(weights, map) : matmul(map, transpose(weights, {1, 0}));
}

Expr adaptive_max_along(const Expr& map, std::int64_t axis, const Expr& cells) {
  const Expr members = overlaps(map, axis, cells);
  const Expr candidates = op("Where", {axis == 2 ? unsqueeze(members, 2) : members, unsqueeze(map, axis), kLowest});
  return op("ReduceMax", {candidates}, {integers_attribute("axes", {axis + 1}), integer_attribute("keepdims", 0)});
}

}  // namespace tercel
