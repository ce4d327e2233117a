#include "media/ffmpeg/timeline.h"

#include <algorithm>
#include <cmath>

namespace tercel::ffmpeg {
namespace {

constexpr int kFinestClock = 90'000;
constexpr double kLongestStep = 3600;  // Seconds. An MP4 holds a frame's length in 32 bits.
constexpr double kRounding = 1.01e-3;  // Matroska and others round each time to a millisecond.

/// A multiple of the rate's numerator, so that a period is a whole number of ticks.
int clock_for(FrameRate rate) {
  return rate.numerator > kFinestClock ? kFinestClock : kFinestClock / rate.numerator * rate.numerator;
}

}  // namespace

Timeline::Timeline(FrameRate rate)
    : period_(std::min(1.0 * rate.denominator / rate.numerator, kLongestStep)), ticks_per_second_(clock_for(rate)) {}

std::int64_t Timeline::period() const { return std::max<std::int64_t>(std::llround(period_ * ticks_per_second_), 1); }

std::int64_t Timeline::place(std::optional<double> time) {
  if (!latest_) shift_ = -(origin_ = time.value_or(0));
  const double expected = latest_ ? *latest_ + period_ : 0;
  double place = time ? *time + shift_ : expected;
  if (latest_ && (place < *latest_ || place > *latest_ + kLongestStep)) {  // Its clock has jumped.
    const double wanted = place < *latest_ ? expected : *latest_ + kLongestStep;
    shift_ += wanted - std::exchange(place, wanted);
  }
  if (const double even = std::round(place / period_) * period_; std::abs(place - even) < kRounding) place = even;
  latest_ = place;
  latest_tick_ = std::max<std::int64_t>(std::llround(place * ticks_per_second_), latest_tick_ + 1);
  return latest_tick_;
}

}  // namespace tercel::ffmpeg
