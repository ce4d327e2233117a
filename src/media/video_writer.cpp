#include "tercel/video_writer.h"

#include <cmath>

#include "base/error.h"
#include "base/file.h"
#include "base/log.h"
#include "base/pixels.h"
#include "base/text.h"
#include "media/picture.h"
#include "media/video.h"

namespace tercel {
namespace {

bool is_avi(const fs::path& file) { return lowercase(file.extension().string()) == ".avi"; }

void check_options(const fs::path& file, const VideoOptions& options) {
  if (!is_avi(file) && lowercase(file.extension().string()) != ".mp4")
    fail(ErrorKind::argument, "a video is saved as .mp4 or .avi");
  if (options.rate.numerator <= 0 || options.rate.denominator <= 0)
    fail(ErrorKind::argument, "its rate is {}/{}, and must be positive", options.rate.numerator,
         options.rate.denominator);
  in_range("quality", options.quality.value_or(kQualities.lowest), kQualities);
  in_range("pixel_aspect", options.pixel_aspect, {kNarrowestPixel, 1 / kNarrowestPixel});
  if (options.sound.empty()) return;
  if (!FileIdentity::of(options.sound))
    concerning(options.sound.string(), ErrorKind::input, [&] { refuse_missing(options.sound, ErrorKind::input); });
  for (const fs::path& written : {file, incomplete_video(file)}) {
    if (FileIdentity::of(options.sound) == FileIdentity::of(written))
      fail(ErrorKind::argument, "its sound is to come from that same file, which it would replace");
  }
}

}  // namespace

fs::path incomplete_video(fs::path file) {
  return is_avi(file) ? file += ".incomplete" : file.replace_extension(".incomplete" + file.extension().string());
}

VideoOptions VideoOptions::like(const VideoFrame& frame) {
  return {.rate = frame.rate, .pixel_aspect = frame.pixel_aspect, .sound = frame.file ? *frame.file : fs::path()};
}

struct VideoWriter::State {
  State(fs::path target, VideoOptions given) : file(std::move(target)), options(std::move(given)) {}
  State(const State&) = delete;
  State& operator=(const State&) = delete;

  ~State() {
    try {
      close();
    } catch (const std::exception& error) {
      report_warning(error.what());
    }
  }

  fs::path working_file() const { return incomplete_video(file); }

  void open(Size size) {
    make_folders(fs::absolute(file).parent_path());
    // Under a new name first, so that a link in its place is replaced and not followed.
    TemporaryFile partial(fs::absolute(file).parent_path());
    std::unique_ptr<VideoEncoder> made = is_avi(file) ? video_module().create_avi(partial.path(), size, options)
                                                      : video_module().create_mp4(partial.path(), size, options);
    partial.rename(working_file());
    encoder = std::move(made);
  }

  /// Names the file in an error, and says what is left of it.
  void guarded(const auto& action) {
    concerning(file.string(), ErrorKind::output, [&] {
      try {
        action();
      } catch (const Error& error) {
        is_closed = true;
        if (std::exchange(encoder, nullptr) == nullptr) throw;
        fail(error.kind(), "{}; the frames so far are in {}", error.what(), working_file().filename().string());
      }
    });
  }

  void close() {
    if (std::exchange(is_closed, true) || !encoder) return;
    guarded([&] {
      encoder->finish(working_file());
      fs::rename(working_file(), file);
    });
  }

  const fs::path file;
  const VideoOptions options;
  std::unique_ptr<VideoEncoder> encoder;  // Null until the first frame.
  bool is_closed = false;
};

VideoWriter::VideoWriter(fs::path file, VideoOptions options) {
  concerning(file.string(), ErrorKind::argument, [&] { check_options(file, options); });
  if (!options.sound.empty()) options.sound = fs::absolute(options.sound);
  state_ = std::make_unique<State>(fs::absolute(file), std::move(options));
}

VideoWriter::VideoWriter(VideoWriter&& other) noexcept = default;
VideoWriter& VideoWriter::operator=(VideoWriter&& other) noexcept = default;
VideoWriter::~VideoWriter() = default;

void VideoWriter::write(const Image& frame, std::optional<double> time) {
  if (!state_ || state_->is_closed) fail(ErrorKind::argument, "the video is closed");
  if (frame.empty()) fail(ErrorKind::argument, "{}: a frame has no pixels", state_->file.string());
  if (time && !std::isfinite(*time))
    fail(ErrorKind::argument, "{}: a frame's time is {}", state_->file.string(), *time);
  state_->guarded([&] {
    if (!state_->encoder) state_->open(frame.size());
    state_->encoder->write(frame.format() == PixelFormat::bgr ? frame : copy_as_bgr(frame), time);
  });
}

void VideoWriter::close() {
  if (state_) state_->close();
}

}  // namespace tercel
