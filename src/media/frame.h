#pragma once

#include <chrono>
#include <cstddef>
#include <functional>
#include <optional>
#include <stop_token>
#include <string>

#include "tercel/image.h"
#include "tercel/video.h"

namespace tercel {

/// A picture or a video's frame whose costly part is still to do, so that it can be done on another thread.
struct Frame {
  std::string path;
  std::size_t input = 0;
  std::optional<VideoFrame> position;
  /// Gives the upright picture, once. For an input that has failed, it throws the cause.
  std::function<Image()> decode;
  double read_time = 0;  ///< Milliseconds spent on it so far.
};

struct ReadOptions {
  PixelFormat format = PixelFormat::bgr;  ///< As for `decode_picture`.
  int vid_stride = 1;
  std::stop_token stop;
  bool stream_buffer = false;
  std::chrono::duration<double> stream_timeout{10};
  bool reads_pages = false;        ///< Each page of a scan is a frame. Otherwise only the first is read.
  bool reads_videos = true;        ///< False gives one frame for each file, which must then be a picture.
  std::optional<double> duration;  ///< Seconds of each video, and of all live streams together.
  bool keeps_downloads = false;    ///< A video from a URL stays on disk for as long as a frame has its `file`.
};

/// Whether it is the page of a scan, and not a frame of a video or stream.
inline bool is_page(const VideoFrame& position) { return position.rate.numerator == 0 && !position.arrival; }

/// The rate of every `stride`th frame.
FrameRate divided(FrameRate rate, int stride);

/// From a function that gives BGR, one that gives grey if that is the `format`.
std::function<Image()> converting(std::function<Image()> to_bgr, PixelFormat format);

}  // namespace tercel
