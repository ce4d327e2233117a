#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "base/file.h"
#include "media/live_streams.h"
#include "media/video.h"
#include "tercel/source.h"

namespace tercel {

/// Walks a source, frame by frame. A file's content decides whether it is a picture or a video.
class FrameReader {
 public:
  FrameReader(Source::Next next_input, ReadOptions options)
      : next_input_(std::move(next_input)), options_(std::move(options)) {}

  /// Nothing at the end, or without `may_wait` if no live stream has a frame. Throws only what the source throws.
  std::optional<Frame> next(bool may_wait = true);

  /// Whether all that is left are live streams.
  bool is_live() const { return source_ended_ && streams_ && !streams_->have_ended(); }

 private:
  using SharedPath = std::shared_ptr<const fs::path>;

  struct Video {
    std::unique_ptr<VideoReader> reader;
    VideoFrame position;
  };

  /// A file whose pages are each a frame.
  struct Scan {
    std::shared_ptr<const Bytes> bytes;
    VideoFrame position;
  };

  /// These give an empty function when they have no picture to give.
  std::function<Image()> open(Input input);
  std::function<Image()> open_file(const fs::path& file, SharedPath lasting);
  std::function<Image()> open_picture(std::shared_ptr<const Bytes> bytes);
  std::function<Image()> next_of_video(Video& video);
  void take_page(Frame& frame);

  Source::Next next_input_;
  ReadOptions options_;
  bool source_ended_ = false;
  std::size_t inputs_taken_ = 0;
  std::string path_;  // Of the latest input.
  std::optional<Video> video_;
  std::optional<Scan> scan_;
  std::unique_ptr<LiveStreams> streams_;
};

}  // namespace tercel
