#include "formats/named/positions.h"
#include <algorithm>
#include <cmath>
#include <vector>
#include "base/error.h"

namespace tercel {
namespace {

struct Tap {
  std::int64_t index;
  double weight;
};

/// Keys' kernel.
double cubic(double distance, double sharpness) {
  const double x = std::abs(distance);
  if (x >= 2) return 0;
  return x < 1 ? ((sharpness + 2) * x - (sharpness + 3)) * x * x + 1 : sharpness * (((x - 5) * x + 8) * x - 4);
}

/// With antialiasing the kernel widens as the grid shrinks, and is cut at the border. Without, the border repeats.
std::vector<Tap> taps_of(std::int64_t output, std::int64_t outputs, std::int64_t inputs, bool antialiases) {
  const double scale = static_cast<double>(inputs) / static_cast<double>(outputs);
  const double spread = antialiases ? std::max(scale, 1.0) : 1;
  const double center = (static_cast<double>(output) + 0.5) * scale - 0.5;
  std::vector<Tap> taps;
  double total = 0;
  for (std::int64_t i = std::llround(std::ceil(center - 2 * spread)); static_cast<double>(i) < center + 2 * spread;
       ++i) {
    if (antialiases && (i < 0 || i >= inputs)) continue;
    const double weight = cubic((static_cast<double>(i) - center) / spread, antialiases ? -0.5 : -0.75);
    taps.push_back({std::clamp<std::int64_t>(i, 0, inputs - 1), weight});
    total += weight;
  }
  for (Tap& tap : taps) tap.weight /= total;
  return taps;
}

/// Of the middle one of three axes.
Tensor resized_along(const Tensor& source, std::int64_t size, bool antialiases) {
  const Shape& shape = source.shape();
  Tensor result(ElementType::float32, {shape[0], size, shape[2]});
  std::ranges::fill(result.elements<float>(), 0);
  for (std::int64_t output = 0; output < size; ++output) {
    for (const Tap& tap : taps_of(output, size, shape[1], antialiases)) {
      for (std::int64_t outer = 0; outer < shape[0]; ++outer) {
        const std::span<float> sums = result[outer][output].elements<float>();
        std::ranges::transform(sums, source[outer][tap.index].elements<const float>(), sums.begin(),
                               [&](float sum, float value) { return sum + static_cast<float>(tap.weight) * value; });
      }
    }
  }
  return result;
}

}  // namespace

Positions resized_positions(const Tensor& table, std::int64_t rows, std::int64_t columns, bool antialiases) {
  const Shape& shape = table.shape();
  const std::int64_t side = shape.size() == 3 && shape[1] > 1 ? std::llround(std::sqrt(shape[1] - 1)) : 0;
  if (side == 0 || shape[0] != 1 || side * side + 1 != shape[1])
    fail(ErrorKind::model, "its table of positions has the shape {}, which is not that of a square", to_string(shape));
  const std::int64_t width = shape[2];
  const std::span<const float> values = table.elements<const float>();
  const Tensor square = Tensor::of({side, side, width}, values.subspan(width));
  const Tensor narrowed = resized_along(square, columns, antialiases).reshaped({1, side, columns * width});
  return {Tensor::of({width}, values.first(width)),
          resized_along(narrowed, rows, antialiases).reshaped({rows * columns, width})};
}

}  // namespace tercel
