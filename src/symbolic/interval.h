#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>

namespace tercel {

/// The integers from `lowest` to `highest`. An end at the limit of int64 stands for no bound, and arithmetic that
/// would overflow widens to that.
struct Interval {
  static constexpr std::int64_t kInfinity = std::numeric_limits<std::int64_t>::max();

  std::int64_t lowest = -kInfinity;
  std::int64_t highest = kInfinity;

  static constexpr bool is_finite(std::int64_t end) { return end > -kInfinity && end < kInfinity; }
  friend bool operator==(const Interval&, const Interval&) = default;

  friend Interval operator+(Interval a, Interval b) {
    const auto add = [](std::int64_t x, std::int64_t y, std::int64_t unbounded) {
      std::int64_t sum = 0;
      return !is_finite(x) || !is_finite(y) || __builtin_add_overflow(x, y, &sum) || !is_finite(sum) ? unbounded : sum;
    };
    return {add(a.lowest, b.lowest, -kInfinity), add(a.highest, b.highest, kInfinity)};
  }

  friend Interval operator*(Interval a, Interval b) {
    const auto times = [](std::int64_t x, std::int64_t y) {
      std::int64_t product = 0;
      if (!__builtin_mul_overflow(x, y, &product) && is_finite(product)) return product;
      return (x < 0) == (y < 0) ? kInfinity : -kInfinity;
    };
    const auto [least, most] = std::minmax({times(a.lowest, b.lowest), times(a.lowest, b.highest),
                                            times(a.highest, b.lowest), times(a.highest, b.highest)});
    return {std::min(least, kInfinity - 1), std::max(most, 1 - kInfinity)};
  }
};

/// Python's `//`. The divisor is not 0, and the quotient fits.
constexpr std::int64_t floor_quotient(std::int64_t a, std::int64_t b) {
  return a / b - (a % b != 0 && (a < 0) != (b < 0) ? 1 : 0);
}

}  // namespace tercel
