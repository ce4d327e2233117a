#include "backends/engine_options.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <functional>

namespace tercel {

bool ShapeRange::contains(const Shape& shape) const {
  return std::ranges::equal(least, shape, std::less_equal()) && std::ranges::equal(shape, most, std::less_equal());
}

ShapeRange ShapeRange::widened(const Shape& shape) const {
  ShapeRange wider = *this;
  for (std::size_t axis = 0; axis < std::min(shape.size(), most.size()); ++axis) {
    wider.least[axis] = std::min(least[axis], shape[axis]);
    if (shape[axis] <= most[axis]) continue;
    wider.usual[axis] = shape[axis];
    wider.most[axis] = static_cast<std::int64_t>(std::bit_ceil(static_cast<std::uint64_t>(shape[axis])));
  }
  return wider;
}

std::string to_string(const ShapeRange& range) {
  if (range.least == range.most) return to_string(range.least);
  return fmt::format("{} to {}", to_string(range.least), to_string(range.most));
}

}  // namespace tercel
