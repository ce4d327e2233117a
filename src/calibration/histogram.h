#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "calibration/calibration.h"

namespace tercel {

/// How often a tensor had which values, to within 0.4% and whatever their range.
class Histogram {
 public:
  void add(std::span<const float> values);
  Histogram& operator+=(const Histogram& other);

  /// Whether it has seen no infinity and no NaN.
  bool is_finite() const;

  /// The grid that loses least: a finer one rounds less, and cuts more values off. The squares of what is cut off
  /// count `cut_weight` times as much as those of the rounding.
  Calibration::Grid best_grid(double cut_weight, bool is_symmetric) const;

 private:
  /// By the upper half of a float's bits.
  std::vector<std::uint64_t> counts_ = std::vector<std::uint64_t>(1 << 16);
};

}  // namespace tercel
