#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <stop_token>
#include <string>
#include <string_view>

#include "media/codec.h"
#include "tercel/video_writer.h"

namespace tercel {

/// A decoded frame, still in the video's own colours. Converting it can wait, move to another thread, or be skipped.
struct VideoPicture {
  /// Seconds since the video's start. For a stream, from any origin, or NaN if it has no clock of its own.
  double time = 0;
  std::function<Image()> convert;  ///< Gives it upright, as BGR.
  double pixel_aspect = 1;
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

/// Fills some of the room, and gives the count. It waits only briefly, and so may give 0. Nothing at the end.
using ReadBytes = std::function<std::optional<std::size_t>(std::span<std::uint8_t> room)>;

struct Connection {
  std::string location;                   ///< A URL, a camera's number or device, or a file.
  std::chrono::duration<double> timeout;  ///< For connecting, and for each frame.
  std::stop_token stop;
  ReadBytes reply;  ///< If it is set, the URL has been requested already, and this is what it answers.
};

/// One connection to a live stream. It throws when that breaks: an Error of kind `input` if the cause may pass.
class StreamReader {
 public:
  virtual ~StreamReader() = default;

  virtual FrameRate rate() const = 0;
  /// Whether it is a file after all, which waits for its reader.
  virtual bool is_recording() const = 0;
  /// Nothing at the end of one that has a length. A frame that is damaged, or may depend on one that is damaged or
  /// lost, has no `convert`.
  virtual std::optional<VideoPicture> next() = 0;
};

inline constexpr double kNarrowestPixel = 1.0 / 16;  ///< Its width over its height.

/// What a video is called until it is whole: a.incomplete.mp4, or a.avi.incomplete.
std::filesystem::path incomplete_video(std::filesystem::path file);

/// The codec and container behind a VideoWriter.
class VideoEncoder {
 public:
  virtual ~VideoEncoder() = default;

  /// `frame` is BGR.
  virtual void write(const Image& frame, std::optional<double> time) = 0;
  /// After at least one frame. `file` is the name that its file has by then.
  virtual void finish(const std::filesystem::path& file) = 0;
};

/// Errors give the cause alone. FFmpeg also decodes the pictures that have no library of their own.
class VideoModule : public PictureCodec {
 public:
  /// Reads only this one file: a playlist that names other files or URLs is refused.
  virtual std::unique_ptr<VideoReader> open(const std::filesystem::path& file) const = 0;
  virtual std::unique_ptr<StreamReader> connect(Connection connection) const = 0;
  virtual std::unique_ptr<VideoEncoder> create_mp4(const std::filesystem::path& file, Size size,
                                                   const VideoOptions& options) const = 0;
  virtual std::unique_ptr<VideoEncoder> create_avi(const std::filesystem::path& file, Size size,
                                                   const VideoOptions& options) const = 0;
};

inline constexpr ModuleName kFfmpegModule{"ffmpeg", "FFmpeg, which is Debian's package ffmpeg"};
/// Loading it teaches FFmpeg to read cameras.
inline constexpr ModuleName kCameraModule{"camera", "FFmpeg's libavdevice"};

inline const VideoModule& video_module() { return load_module<VideoModule>(kFfmpegModule); }

}  // namespace tercel
