#pragma once

#include <filesystem>
#include <memory>
#include <optional>

#include "tercel/api.h"
#include "tercel/image.h"
#include "tercel/video.h"

namespace tercel {

// NOLINTBEGIN(readability-redundant-member-init)

struct TERCEL_API VideoOptions {
  /// Spaces the frames that are written without a time.
  FrameRate rate{30, 1};
  /// From 1 to 100. By default 60 for H.264, and 95 for Motion JPEG.
  std::optional<int> quality{};
  /// A pixel's width over its height, as it is shown.
  double pixel_aspect = 1;
  /// A video whose sound an MP4 gets as it is closed. The frames' times are then those of that video.
  std::filesystem::path sound{};

  /// The rate, aspect and sound of the video that this frame is from.
  static VideoOptions like(const VideoFrame& frame);
};

// NOLINTEND(readability-redundant-member-init)

/// Writes H.264 into a .mp4 file, or Motion JPEG into a .avi. If the program dies or the disk fills up, what was
/// written until a second before still plays. It is for one thread at a time, and its errors name the file.
class TERCEL_API VideoWriter {
 public:
  /// From the first frame until `close`, the file is called STEM.incomplete.mp4 or STEM.avi.incomplete.
  explicit VideoWriter(std::filesystem::path file, VideoOptions options = {});
  VideoWriter(VideoWriter&& other) noexcept;
  VideoWriter& operator=(VideoWriter&& other) noexcept;
  /// Closes it. An error is then a warning.
  ~VideoWriter();

  /// `time` is in seconds, from any origin. A frame of another size than the first is scaled to that. An AVI spaces its
  /// frames evenly, whatever their times.
  void write(const Image& frame, std::optional<double> time = std::nullopt);

  /// Adds the index and the sound. Later calls do nothing.
  void close();

 private:
  struct State;

  std::unique_ptr<State> state_;
};

}  // namespace tercel
