#include "media/frames.h"

#include "base/error.h"
#include "base/limits.h"
#include "base/log.h"
#include "base/stopwatch.h"
#include "fetch/download.h"
#include "fetch/url.h"
#include "media/files.h"
#include "media/picture.h"

namespace tercel {

std::optional<Frame> FrameReader::next(bool may_wait) {
  while (!source_ended_ && !options_.stop.stop_requested()) {
    std::optional<Input> input;
    if (!video_) {
      input = source_.next();
      source_ended_ = !input;
      if (!input) break;
      path_ = input->name().empty() ? fmt::format("image{}.jpg", inputs_taken_) : public_name(input->name());
      ++inputs_taken_;
    }

    Frame frame{.path = path_, .input = inputs_taken_ - 1};
    const Stopwatch watch;
    try {
      if (input) frame.decode = open(std::move(*input));
      if (video_) frame.decode = next_of_video(*video_);
      if (!frame.decode) video_.reset();
      if (video_) frame.position = video_->position;
    } catch (const std::exception&) {
      video_.reset();
      frame.decode = [failure = std::current_exception()]() -> Image { std::rethrow_exception(failure); };
    }
    frame.read_time = watch.elapsed();
    if (frame.decode) return frame;
  }
  return is_live() ? streams_->take(may_wait) : std::nullopt;
}

std::function<Image()> FrameReader::open(Input input) {
  if (const Image* image = input.image()) {
    if (image->empty()) fail(ErrorKind::input, "the picture has no pixels");
    return [picture = *image]() mutable { return std::move(picture); };
  }
  if (input.bytes() != nullptr) {
    return [input = std::move(input), format = options_.format] { return decode_picture(*input.bytes(), format); };
  }
  const bool is_stream = input.is_stream() || is_stream_url(input.name());
  if (is_stream || may_be_stream_url(input.name())) {
    if (!streams_) streams_ = std::make_unique<LiveStreams>(options_);
    if (streams_->add(input.name(), inputs_taken_ - 1, /*unless_file=*/!is_stream)) return {};
  }
  // The download is removed at once, and lasts for as long as it is open.
  if (is_url(input.name()))
    return open_file(download({.url = input.name(), .kind = ErrorKind::input, .stop = options_.stop})->path());
  return open_file(input.name());
}

std::function<Image()> FrameReader::open_file(const fs::path& file) {
  const File opened = File::open(file, ErrorKind::input);
  const Bytes head = opened.head(kSignatureBytes);
  if (head.empty()) fail(ErrorKind::input, "the file is empty");
  const PictureFormat* picture = find_picture_format(head);
  if (picture != nullptr) {
    constexpr std::size_t kFirstFrames =
        64 * limits::kMebi;  // A video may be longer than any picture is allowed to be.
    const bool is_short = opened.size() <= std::min(kFirstFrames, limits::kPictureBytes.value());
    Bytes bytes = is_short ? opened.read(limits::kPictureBytes) : opened.head(kFirstFrames);
    if (!is_moving_picture(bytes)) {
      if (!is_short) bytes = opened.read(limits::kPictureBytes);
      return [bytes = std::move(bytes), format = options_.format] { return decode_picture(bytes, format); };
    }
  }

  std::unique_ptr<VideoReader> reader = video_module().open(file);
  const VideoFrame start{.count = reader->frame_count() / options_.vid_stride,
                         .rate = divided(reader->rate(), options_.vid_stride)};
  video_ = Video{std::move(reader), start};
  return {};
}

std::function<Image()> FrameReader::next_of_video(Video& video) {
  std::optional<VideoPicture> picture;
  for (int taken = 0; taken < options_.vid_stride && !options_.stop.stop_requested(); ++taken) {
    picture = video.reader->next();
    if (picture) continue;
    if (video.position.number == 0 && taken == 0) fail(ErrorKind::input, "the video has no frames");
    if (video.position.number == 0)
      warn("{} has only {} frames, so vid_stride={} takes none", path_, taken, options_.vid_stride);
    break;
  }
  if (!picture) return {};

  ++video.position.number;
  video.position.time = picture->time;
  return converting(std::move(picture->convert), options_.format);
}

}  // namespace tercel
