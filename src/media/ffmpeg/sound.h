#pragma once

#include "media/ffmpeg/common.h"

namespace tercel::ffmpeg {

/// A stretch of a video's sound, as packets that an MP4 holds and a browser plays. Their times start at about 0.
class Sound {
 public:
  virtual ~Sound() = default;

  virtual const AVCodecParameters& parameters() const = 0;
  virtual AVRational time_base() const = 0;
  /// Null at the end. What is damaged is passed over.
  virtual Packet next() = 0;
};

/// So many `seconds` from `start`, which counts from the video's first frame. Null if the path is empty or the file has
/// no sound; and, with a warning, if that cannot be read.
std::unique_ptr<Sound> open_sound(const std::filesystem::path& video, double start, double seconds);

/// Encoded again, with at most two channels.
std::unique_ptr<Sound> as_aac(std::unique_ptr<Sound> sound);

}  // namespace tercel::ffmpeg
