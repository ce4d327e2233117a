#include "calibration/histogram.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

namespace tercel {
namespace {

constexpr std::size_t kSign = 1 << 15;
constexpr std::size_t kInfinity = 0x7F80;
constexpr double kSteps = 255;

/// The values of one sign.
class Side {
 public:
  explicit Side(std::span<const std::uint64_t> counts) {
    double count = 0;
    double sum = 0;
    double squares = 0;
    for (std::size_t bin = kInfinity; bin-- > 1;) {
      if (counts[bin] == 0) continue;
      const double end = std::bit_cast<float>(static_cast<std::uint32_t>(bin << 16U | 0xFFFFU));
      if (!cuts_.empty() && end < cuts_.front().end / kSteps) break;
      cuts_.push_back({end, squares - 2 * end * sum + end * end * count});
      count += static_cast<double>(counts[bin]);
      sum += end * static_cast<double>(counts[bin]);
      squares += end * end * static_cast<double>(counts[bin]);
    }
    if (cuts_.empty()) cuts_.emplace_back();
  }

  /// Where a grid may end, and the sum of the squares of what it then cuts off.
  struct Cut {
    double end = 0;
    double loss = 0;
  };

  /// From the widest on.
  const std::vector<Cut>& cuts() const { return cuts_; }

 private:
  std::vector<Cut> cuts_;
};

}  // namespace

void Histogram::add(std::span<const float> values) {
  for (const float value : values) ++counts_[std::bit_cast<std::uint32_t>(value) >> 16U];
}

Histogram& Histogram::operator+=(const Histogram& other) {
  std::ranges::transform(counts_, other.counts_, counts_.begin(), std::plus());
  return *this;
}

bool Histogram::is_finite() const {
  const auto is_empty = [&](std::size_t first) {
    return std::ranges::max(std::span(counts_).subspan(first, kSign - kInfinity)) == 0;
  };
  return is_empty(kInfinity) && is_empty(kSign + kInfinity);
}

Calibration::Grid Histogram::best_grid(double cut_weight, bool is_symmetric) const {
  constexpr double kLeastStep = 1e-12;
  const Side above({counts_.data(), kSign});
  const Side below({counts_.data() + kSign, kSign});
  // Zeros, of which a ReLU gives many, are on every grid.
  const auto rounded = static_cast<double>(std::reduce(counts_.begin(), counts_.end()) - counts_[0] - counts_[kSign]);
  Calibration::Grid best;
  double least = HUGE_VAL;
  for (const Side::Cut& high : above.cuts()) {
    for (const Side::Cut& low : below.cuts()) {
      const double span = is_symmetric ? 2 * std::max(high.end, low.end) : high.end + low.end;
      const double step = std::max(span / (kSteps - 1), kLeastStep);  // One is spare, since 0 must be on the grid.
      const double loss = rounded * step * step / 12 + cut_weight * (high.loss + low.loss);
      if (loss >= least) continue;
      least = loss;
      best = {static_cast<float>(step), is_symmetric ? 128 : static_cast<int>(std::ceil(low.end / step))};
    }
  }
  return best;
}

}  // namespace tercel
