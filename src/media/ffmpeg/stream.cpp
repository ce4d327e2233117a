#include <span>
#include <thread>
#include <utility>

#include "base/error.h"
#include "base/linux/paths.h"
#include "base/on_exit.h"
#include "base/text.h"
#include "fetch/url.h"
#include "media/ffmpeg/common.h"
#include "media/ffmpeg/decoder.h"
#include "media/ffmpeg/network.h"

namespace tercel::ffmpeg {
namespace {

using Clock = std::chrono::steady_clock;

// What a server may send. None of these is a picture.
constexpr const char* kContainers =
    "asf,avi,flv,h264,hevc,hls,ivf,live_flv,m4v,matroska,mjpeg,mov,mpeg,mpegts,mpegvideo,mpjpeg,ogg,rtp,rtsp,"
    "yuv4mpegpipe,"
    "aac,ac3,eac3,mp3";  // HLS opens a stream's sound too, before it can be told not to.

/// Empty if it is not a camera.
std::string camera_device(const std::string& location) {
  if (parse_number<unsigned>(location)) return std::string(kCameraDevice) + location;
  return location.starts_with("/dev/") ? location : "";
}

/// FFmpeg knows schemes only in lower case.
std::string as_url(const std::string& location) {
  const std::size_t colon = location.find(':');
  return is_url(location) ? lowercase(location.substr(0, colon)) + location.substr(colon) : file_url(location);
}

void free_reply(AVIOContext* reply) {
  av_free(reply->buffer);
  avio_context_free(&reply);
}

class FfmpegStream final : public StreamReader {
 public:
  explicit FfmpegStream(Connection connection)
      : connection_(std::move(connection)), guard_(as_url(connection_.location)) {
    open();
  }
  FfmpegStream(const FfmpegStream&) = delete;
  FfmpegStream& operator=(const FfmpegStream&) = delete;

  /// Leaves time for RTSP's TEARDOWN, without which a camera keeps one of its few sessions.
  ~FfmpegStream() override {
    connection_.stop = {};
    deadline_ = Clock::now() + std::chrono::milliseconds(200);
  }

  bool is_recording() const override { return is_recording_; }

  /// Apart from the constructor, so that a failure here still ends the session through the destructor.
  void start_decoding() {
    constexpr int kFullHd = 1920 * 1088;
    const Listening listening = listen();
    expect(probe_streams(*container_));
    stream_ = video_stream(*container_);
    for (AVStream* other : std::span(container_->streams, container_->nb_streams)) {
      if (other != stream_) other->discard = AVDISCARD_ALL;  // Or HLS would fetch every rendition.
    }
    orientation_ = orientation_of(*stream_);
    // Each further thread holds a frame back.
    const std::int64_t pixels = std::int64_t{stream_->codecpar->width} * stream_->codecpar->height;
    decoder_.emplace(*stream_, pixels > kFullHd ? 0 : 1, /*is_live=*/true);
  }

  FrameRate rate() const override {
    constexpr double kFastest = 1000;  // Beyond which it is the container's clock.
    const AVRational rate = av_guess_frame_rate(container_.get(), stream_, nullptr);
    return rate.num > 0 && rate.den > 0 && av_q2d(rate) < kFastest ? FrameRate{rate.num, rate.den} : FrameRate{30, 1};
  }

  std::optional<VideoPicture> next() override {
    const Listening listening = listen();
    if (std::exchange(gave_frame_, false)) renew_deadline();
    while (unsound_ == 0 && !sound_ && !is_drained_) decode();
    if (unsound_ > 0) {
      --unsound_;
      return VideoPicture();
    }
    if (!sound_) {
      if (ending_ != AVERROR_EOF || !is_whole()) expect(ending_);
      return std::nullopt;
    }
    check_colors(*sound_);
    gave_frame_ = true;
    const std::shared_ptr<AVFrame> frame = std::move(sound_);
    return VideoPicture{time_of(*frame), [frame, turn = orientation_] { return upright(to_bgr(*frame), turn); },
                        pixel_aspect_of(*container_, *stream_, *frame)};
  }

 private:
  /// For bare frames FFmpeg makes up times, at 25 to a second. Those are right only for what is not live.
  double time_of(const AVFrame& frame) const {
    const bool is_bare = is_one_of(container_->iformat->name, {"mjpeg", "mpjpeg", "jpeg_pipe", "h264", "hevc"});
    if ((is_bare && !is_recording_) || frame.best_effort_timestamp == AV_NOPTS_VALUE) return NAN;
    return static_cast<double>(frame.best_effort_timestamp) * av_q2d(stream_->time_base);
  }

  Listening listen() {
    return Listening([this](const LogEntry& entry) {
      guard_.hear(entry);
      has_lost_data_ |= tells_of_loss(entry);
    });
  }

  void open() {
    const Listening listening = listen();
    const std::string device = camera_device(connection_.location);
    if (!device.empty()) load_any_module(kCameraModule);
    AVDictionary* options = nullptr;
    const OnExit free_options([&] { av_dict_free(&options); });
    if (device.empty()) av_dict_set(&options, "format_whitelist", kContainers, 0);
    av_dict_set(&options, "rtsp_flags", "prefer_tcp", 0);  // UDP loses packets whenever the machine is busy.
    av_dict_set(&options, "allowed_media_types", "video", 0);
    av_dict_set(&options, "fpsprobesize", "3", 0);           // Frames that are held back to measure the rate.
    av_dict_set(&options, "analyzeduration", "1000000", 0);  // Microseconds.

    const AVInputFormat* format = is_url(connection_.location) ? nullptr : format_to_force(connection_.location);
    renew_deadline();
    AVFormatContext* context = allocated(avformat_alloc_context());
    context->interrupt_callback = {must_stop, this};
    if (is_url(connection_.location)) {
      guard_.watch(*context, options);
    } else {
      av_dict_set(&options, "protocol_whitelist", "file", 0);
    }
    if (connection_.reply) context->pb = open_reply();
    if (!device.empty()) context->flags |= AVFMT_FLAG_NONBLOCK;  // A camera's read cannot be interrupted.
    const int status = device.empty()
                           ? avformat_open_input(&context, as_url(connection_.location).c_str(), format, &options)
                           : avformat_open_input(&context, device.c_str(), av_find_input_format("v4l2"), &options);
    container_.reset(context);  // Null after a failure.
    if (status < 0 && !device.empty())
      fail(ErrorKind::unavailable, "the camera {} cannot be opened: {}", device, describe(status));
    if (status == AVERROR(EINVAL) || status == AVERROR_INVALIDDATA)
      expect(is_late() ? status : AVERROR_DEMUXER_NOT_FOUND);
    expect(status);
    // The size of an HLS stream is that of its playlist.
    is_recording_ =
        context->pb != nullptr && avio_size(context->pb) > 0 && context->iformat->name != std::string_view("hls");
  }

  AVIOContext* open_reply() {
    constexpr int kBufferBytes = 32 << 10;
    auto* buffer = static_cast<std::uint8_t*>(allocated(av_malloc(kBufferBytes)));
    reply_.reset(avio_alloc_context(buffer, kBufferBytes, 0, this, read_reply, nullptr, nullptr));
    if (!reply_) av_free(buffer);
    return allocated(reply_.get());
  }

  static int read_reply(void* self, std::uint8_t* room, int size) {
    try {
      while (must_stop(self) == 0) {
        const auto count = static_cast<FfmpegStream*>(self)->connection_.reply({room, static_cast<std::size_t>(size)});
        if (count != 0) return count ? static_cast<int>(*count) : AVERROR_EOF;
      }
      return AVERROR_EXIT;
    } catch (const std::exception&) {
      return AVERROR_EOF;  // The connection broke, and no exception may pass through FFmpeg.
    }
  }

  static int must_stop(void* self) {
    FfmpegStream& stream = *static_cast<FfmpegStream*>(self);
    return stream.is_late() || stream.guard_.objects() ? 1 : 0;
  }

  void renew_deadline() { deadline_ = Clock::now() + std::chrono::duration_cast<Clock::duration>(connection_.timeout); }
  bool is_late() const { return connection_.stop.stop_requested() || Clock::now() > deadline_; }

  void expect(int status) const {
    if (!guard_.objection().empty()) fail(ErrorKind::argument, "{}", guard_.objection());
    if (status >= 0) return;
    if (is_late())
      fail(ErrorKind::input, "no {}frame came for {:g} s", awaits_key_ ? "undamaged " : "",
           connection_.timeout.count());
    if (status == AVERROR_EOF) fail(ErrorKind::input, "the connection was closed");
    if (status == AVERROR_DEMUXER_NOT_FOUND) fail(ErrorKind::input, "it sends no video that Tercel reads");
    const bool is_mistake = status == AVERROR_HTTP_UNAUTHORIZED || status == AVERROR_HTTP_FORBIDDEN ||
                            status == AVERROR_PROTOCOL_NOT_FOUND || status == AVERROR(ENOENT);
    fail(is_mistake ? ErrorKind::argument : ErrorKind::input, "{}", describe(status));
  }

  /// Whether the stream has a length, and has been read to it.
  bool is_whole() const {
    const double length = static_cast<double>(container_->duration) / AV_TIME_BASE;
    return !is_late() && guard_.objection().empty() && (is_recording_ || (length > 0 && seconds_read_ + 1 >= length));
  }

  /// Takes a frame from the decoder, or else feeds it.
  void decode() {
    constexpr int kMostDelayed = 64;  // Frames inside a decoder, each of which can fail once as it drains.
    Frame frame(allocated(av_frame_alloc()));
    const int status = decoder_->receive(*frame);
    unsound_ += decoder_->take_withheld();
    if (status >= 0) {
      awaits_key_ = !decoder_->is_sound();
      if (awaits_key_) ++unsound_;
      if (!awaits_key_) sound_ = std::move(frame);
    } else if (ending_ != 0) {
      is_drained_ = status == AVERROR_EOF || ++failures_at_end_ > kMostDelayed;
    } else if (status == AVERROR(EAGAIN) || is_late()) {
      feed_decoder();
    }
  }

  /// A parser gives a frame only once the next has begun, so a loss may belong to either.
  bool is_suspect(const AVPacket& packet) {
    const bool is_flagged = std::exchange(has_lost_data_, false) || (packet.flags & AV_PKT_FLAG_CORRUPT) != 0;
    const bool is_parsed = av_stream_get_parser(stream_) != nullptr && stream_->codecpar->codec_id != AV_CODEC_ID_MJPEG;
    return std::exchange(was_flagged_, is_flagged && is_parsed) || is_flagged;
  }

  /// Sends the decoder the next packet, or tells it that there are no more.
  void feed_decoder() {
    int status = 0;
    do {
      if (status == AVERROR(EAGAIN)) std::this_thread::sleep_for(std::chrono::milliseconds(1));
      av_packet_unref(packet_.get());
      status = is_late() ? AVERROR_EXIT : read_packet(*container_, *packet_);
    } while (status == AVERROR(EAGAIN) ||
             (status >= 0 && (packet_->stream_index != stream_->index || packet_->size == 0)));
    if (status < 0) {
      ending_ = status;
      decoder_->send(nullptr);
      return;
    }
    if (packet_->pts != AV_NOPTS_VALUE && stream_->start_time != AV_NOPTS_VALUE)
      seconds_read_ =
          (static_cast<double>(packet_->pts) - static_cast<double>(stream_->start_time)) * av_q2d(stream_->time_base);
    decoder_->send(packet_.get(), is_suspect(*packet_));
  }

  Connection connection_;  // These three first: closing the container asks whether it must stop.
  NetworkGuard guard_;
  Clock::time_point deadline_;
  Handle<AVIOContext, free_reply> reply_;
  Container container_;
  AVStream* stream_ = nullptr;
  std::optional<VideoDecoder> decoder_;
  Orientation orientation_;
  Packet packet_{allocated(av_packet_alloc())};
  bool is_recording_ = false;
  double seconds_read_ = 0;
  int ending_ = 0;  // Why no more packets come.
  int failures_at_end_ = 0;
  bool is_drained_ = false;
  bool has_lost_data_ = false;  // Since the latest packet.
  bool was_flagged_ = false;
  // What `next` has yet to give, in this order.
  std::int64_t unsound_ = 0;
  Frame sound_;
  bool gave_frame_ = true;  // Only a sound one renews the deadline.
  bool awaits_key_ = false;
};

}  // namespace

std::unique_ptr<StreamReader> open_stream(Connection connection) {
  auto stream = std::make_unique<FfmpegStream>(std::move(connection));
  stream->start_decoding();
  return stream;
}

}  // namespace tercel::ffmpeg
