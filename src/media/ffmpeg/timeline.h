#pragma once

#include <cstdint>
#include <optional>

#include "media/ffmpeg/common.h"

namespace tercel::ffmpeg {

/// Turns the times of a video's frames into ticks that start at 0 and always rise.
class Timeline {
 public:
  explicit Timeline(FrameRate rate);

  AVRational time_base() const { return {1, ticks_per_second_}; }
  /// Of the rate, in ticks.
  std::int64_t period() const;
  /// The first frame's own time, in seconds.
  double origin() const { return origin_; }

  /// The next frame's tick. One without a time follows a period after the last.
  std::int64_t place(std::optional<double> time);

 private:
  double period_;  // In seconds, as are the next three.
  double origin_ = 0;
  double shift_ = 0;  // From a frame's own time to its place.
  std::optional<double> latest_;
  int ticks_per_second_;
  std::int64_t latest_tick_ = -1;
};

}  // namespace tercel::ffmpeg
