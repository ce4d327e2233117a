#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>

#include "base/file.h"
#include "media/video.h"
#include "tercel/source.h"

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
  PixelFormat format = PixelFormat::bgr;  ///< That files are decoded to: bgr, gray or bands.
  int vid_stride = 1;
  std::stop_token stop;
};

/// Walks a source, frame by frame. A file's content decides whether it is a picture or a video.
class FrameReader {
 public:
  FrameReader(Source source, ReadOptions options) : source_(std::move(source)), options_(std::move(options)) {}

  /// Nothing at the end. Throws only what the source itself throws.
  std::optional<Frame> next();

 private:
  struct Video {
    std::unique_ptr<VideoReader> reader;
    VideoFrame position;
  };

  /// These give an empty function when they have no picture to give.
  std::function<Image()> open(Input input);
  std::function<Image()> open_file(const fs::path& file);
  std::function<Image()> next_of_video(Video& video);

  Source source_;
  ReadOptions options_;
  std::size_t inputs_taken_ = 0;
  std::string path_;  // Of the latest input.
  std::optional<Video> video_;
};

}  // namespace tercel
