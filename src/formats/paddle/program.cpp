#include "formats/paddle/program.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/error.h"

namespace tercel::paddle {

void Setting::append(std::int64_t value) {
  integers.push_back(value);
  reals.push_back(static_cast<double>(value));
}

void Setting::append(double value) {
  constexpr double kPastInt64 = 0x1p63;
  const std::int64_t farthest = value > 0 ? INT64_MAX : INT64_MIN;
  integers.push_back(std::abs(value) < kPastInt64 ? static_cast<std::int64_t>(value) : farthest);
  reals.push_back(value);
}

Shape checked_shape(Shape shape) {
  constexpr std::size_t kMostAxes = 9;
  for (std::int64_t& size : shape) size = std::max(size, kDynamic);
  if (shape.size() > kMostAxes ||
      !std::ranges::all_of(shape, [](std::int64_t size) { return std::in_range<int>(size); })) {
    fail(ErrorKind::limit, "a tensor has more than {} axes, or an axis past 32 bits", kMostAxes);
  }
  return shape;
}

}  // namespace tercel::paddle
