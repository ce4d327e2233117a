#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>

namespace tercel {

/// Frames per second as an exact fraction, such as 30000/1001.
struct FrameRate {
  int numerator = 0;
  int denominator = 1;

  friend bool operator==(const FrameRate&, const FrameRate&) = default;
};

/// How a frame of a live stream arrived.
struct Arrival {
  std::chrono::system_clock::time_point time;
  /// Frames since the stream's previous result that came damaged, or faster than they were used.
  std::int64_t dropped = 0;
  double gap = 0;  ///< Seconds for which the stream was down since then.
  /// Seconds since its first frame by its own timestamps, which a network's delays do not shake. Over a gap, and for a
  /// stream that has none, by the arrivals.
  double clock = 0;
};

/// Where a frame stands among those taken from its video, which with `vid_stride=n` is every nth. The pages of a scan
/// are numbered likewise, and have no time or rate.
struct VideoFrame {
  std::int64_t number = 0;         ///< From 1.
  std::int64_t count = 0;          ///< As the file states or implies it, which can be off. 0 if it does neither.
  double time = 0;                 ///< Seconds since the video's start, or since a stream's first frame arrived.
  FrameRate rate;                  ///< The video's rate, divided by `vid_stride`.
  std::optional<Arrival> arrival;  ///< Present for a stream, whose `number` also counts the dropped frames.
  double pixel_aspect = 1;         ///< A pixel's width over its height, as it is meant to be shown.
  /// Of a video on disk. Null for a stream, and for a download that is gone.
  std::shared_ptr<const std::filesystem::path> file;

  /// When it is to be shown, in seconds.
  double own_time() const { return arrival ? arrival->clock : time; }
};

}  // namespace tercel
