#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string_view>

#include "media/codec.h"
#include "tercel/video.h"

namespace tercel {

/// A decoded frame, still in the video's own colours. Converting it can wait, move to another thread, or be skipped.
struct VideoPicture {
  double time = 0;                 ///< Seconds since the video's start.
  std::function<Image()> convert;  ///< Gives it upright, as BGR.
};

class VideoReader {
 public:
  virtual ~VideoReader() = default;

  virtual FrameRate rate() const = 0;
  /// What the file states or implies; 0 if neither.
  virtual std::int64_t frame_count() const = 0;
  /// Nothing at the end. Damage is passed over, and thrown once in place of that end.
  virtual std::optional<VideoPicture> next() = 0;
};

/// Writes an AVI of JPEG frames, which the caller can therefore encode on any thread.
class VideoWriter {
 public:
  virtual ~VideoWriter() = default;

  virtual void write(std::string_view jpeg) = 0;
  /// Writes the index, without which players cannot seek.
  virtual void finish() = 0;
};

/// Errors give the cause alone. FFmpeg also decodes the pictures that have no library of their own.
class VideoModule : public PictureCodec {
 public:
  /// Reads only this one file: a playlist that names other files or URLs is refused.
  virtual std::unique_ptr<VideoReader> open(const std::filesystem::path& file) const = 0;
  virtual std::unique_ptr<VideoWriter> create(const std::filesystem::path& file, Size size, FrameRate rate) const = 0;
};

inline constexpr ModuleName kFfmpegModule{"ffmpeg", "FFmpeg's libavformat, libavcodec and libswscale"};

inline const VideoModule& video_module() { return load_module<VideoModule>(kFfmpegModule); }

}  // namespace tercel
