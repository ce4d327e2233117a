#pragma once

#include <cstdint>

namespace tercel {

/// Frames per second as an exact fraction, such as 30000/1001.
struct FrameRate {
  int numerator = 0;
  int denominator = 1;

  friend bool operator==(const FrameRate&, const FrameRate&) = default;
};

/// Where a frame stands among those taken from its video, which with `vid_stride=n` is every nth.
struct VideoFrame {
  std::int64_t number = 0;  ///< From 1.
  std::int64_t count = 0;   ///< As the file states or implies it, which can be off. 0 if it does neither.
  double time = 0;          ///< Seconds since the video's start.
  FrameRate rate;           ///< The video's rate, divided by `vid_stride`.
};

}  // namespace tercel
