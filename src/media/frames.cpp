#include "media/frames.h"

#include <cmath>
#include "base/error.h"
#include "base/limits.h"
#include "base/log.h"
#include "base/stopwatch.h"
#include "fetch/download.h"
#include "fetch/url.h"
#include "media/files.h"
#include "media/picture.h"
#include "media/web_input.h"

namespace tercel {

std::optional<Frame> FrameReader::next(bool may_wait) {
  while (!source_ended_ && !options_.stop.stop_requested()) {
    std::optional<Input> input;
    if (!video_ && !scan_) {
      input = next_input_();
      source_ended_ = !input;
      if (!input) break;
      path_ = result_path(*input, inputs_taken_++);
    }

    Frame frame{.path = path_, .input = inputs_taken_ - 1};
    const Stopwatch watch;
    try {
      if (input) frame.decode = open(std::move(*input));
      if (video_) frame.decode = next_of_video(*video_);
      if (!frame.decode) video_.reset();
      if (video_) frame.position = video_->position;
      if (scan_) take_page(frame);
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
    const auto owner = std::make_shared<const Input>(std::move(input));
    return open_picture({owner, owner->bytes()});
  }
  const std::string& location = input.name();
  WebInput web;
  if (!input.is_stream() && !is_stream_url(location)) {
    if (!is_url(location)) return open_file(location, std::make_shared<const fs::path>(location));
    web = may_be_stream_url(location)
              ? open_web_input(location, options_.stop)
              : WebInput{download({.url = location, .kind = ErrorKind::input, .stop = options_.stop})};
    // Unless it is kept, it is removed at once, and lasts for as long as it is open.
    if (const std::shared_ptr<const TemporaryFile> file = std::move(web.file))
      return open_file(file->path(), options_.keeps_downloads ? SharedPath(file, &file->path()) : nullptr);
  }
  if (!streams_) streams_ = std::make_unique<LiveStreams>(options_);
  streams_->add(location, path_, inputs_taken_ - 1, std::move(web.stream));
  return {};
}

std::function<Image()> FrameReader::open_picture(std::shared_ptr<const Bytes> bytes) {
  // A multispectral picture has a band on each page.
  const Pages pages = options_.format == PixelFormat::bands ? Pages() : pages_of(*bytes);
  if (pages.count > 1 && pages.are_decodable && options_.reads_pages) {
    scan_ = Scan{std::move(bytes), {.count = pages.count}};
    return {};
  }
  if (pages.count > 1) {
    warn("{} has {} pages or frames, and all but the first were left out", path_, pages.count);
  }
  return [bytes = std::move(bytes), format = options_.format] { return decode_picture(*bytes, format); };
}

void FrameReader::take_page(Frame& frame) {
  Scan& scan = scan_.value();
  frame.decode = [bytes = scan.bytes, format = options_.format, page = static_cast<int>(scan.position.number)] {
    return decode_page(*bytes, format, page);
  };
  ++scan.position.number;
  frame.position = scan.position;
  if (scan.position.number == scan.position.count) scan_.reset();
}

std::function<Image()> FrameReader::open_file(const fs::path& file, SharedPath lasting) {
  const File opened = File::open(file, ErrorKind::input);
  const Bytes head = opened.head(kSignatureBytes);
  if (head.empty()) fail(ErrorKind::input, "the file is empty");
  if (!options_.reads_videos) return open_picture(std::make_shared<const Bytes>(opened.read(limits::kPictureBytes)));
  if (find_picture_format(head) != nullptr) {
    constexpr std::size_t kFirstFrames = 64 * limits::kMebi;  // A video may be longer than any picture may be.
    const bool is_short = opened.size() <= std::min(kFirstFrames, limits::kPictureBytes.value());
    Bytes bytes = is_short ? opened.read(limits::kPictureBytes) : opened.head(kFirstFrames);
    if (!is_moving_picture(bytes))
      return open_picture(
          std::make_shared<const Bytes>(is_short ? std::move(bytes) : opened.read(limits::kPictureBytes)));
  }

  std::unique_ptr<VideoReader> reader = video_module().open(file);
  auto count = static_cast<double>(reader->frame_count());
  if (const auto [frames, seconds] = reader->rate(); options_.duration)
    count = std::min(count, std::ceil(*options_.duration * frames / seconds));
  const VideoFrame start{.count = std::llround(count) / options_.vid_stride,
                         .rate = divided(reader->rate(), options_.vid_stride),
                         .file = std::move(lasting)};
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
  if (!picture || picture->time >= options_.duration.value_or(HUGE_VAL)) return {};

  ++video.position.number;
  video.position.time = picture->time;
  video.position.pixel_aspect = picture->pixel_aspect;
  return converting(std::move(picture->convert), options_.format);
}

}  // namespace tercel
