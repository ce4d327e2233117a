#include <mutex>
#include <span>
#include <thread>
#include <utility>

#include "base/error.h"
#include "base/log.h"
#include "base/on_exit.h"
#include "base/text.h"
#include "fetch/url.h"
#include "media/ffmpeg/common.h"

namespace tercel::ffmpeg {
namespace {

using Clock = std::chrono::steady_clock;

// What a server may lead to. None of these protocols reads this machine's files, and no format is a picture.
constexpr const char* kProtocols = "crypto,http,httpproxy,https,rtmp,rtmps,rtp,srt,tcp,tls,udp";
constexpr const char* kContainers =
    "asf,avi,flv,h264,hevc,hls,ivf,live_flv,m4v,matroska,mov,mpeg,mpegts,mpegvideo,mpjpeg,ogg,rtp,rtsp,yuv4mpegpipe,"
    "aac,ac3,eac3,mp3";  // HLS opens a stream's sound too, before it can be told not to.

/// Empty if it is not a camera.
std::string camera_device(const std::string& location) {
  if (parse_number<unsigned>(location)) return "/dev/video" + location;
  return location.starts_with("/dev/") ? location : "";
}

/// FFmpeg knows schemes only in lower case.
std::string as_url(const std::string& location) {
  const std::size_t colon = location.find(':');
  return is_url(location) ? lowercase(location.substr(0, colon)) + location.substr(colon) : file_url(location);
}

/// HLS opens its playlists and segments without passing `tls_verify` on.
void check_certificates_of_parts(AVFormatContext& context) {
  static const auto usual = context.io_open;
  context.io_open = [](AVFormatContext* owner, AVIOContext** part, const char* url, int flags, AVDictionary** given) {
    AVDictionary* own = nullptr;
    const OnExit free_own([&] { av_dict_free(&own); });
    AVDictionary** options = given != nullptr ? given : &own;
    av_dict_set(options, "tls_verify", "1", 0);
    return usual(owner, part, url, flags, options);
  };
}

class FfmpegStream final : public StreamReader {
 public:
  explicit FfmpegStream(Connection connection) : connection_(std::move(connection)) { open(); }
  FfmpegStream(const FfmpegStream&) = delete;
  FfmpegStream& operator=(const FfmpegStream&) = delete;

  /// Leaves time for RTSP's TEARDOWN, without which a camera keeps one of its few sessions.
  ~FfmpegStream() override {
    connection_.stop = {};
    deadline_ = Clock::now() + std::chrono::milliseconds(200);
  }

  bool is_recording() const override { return is_recording_; }

  /// Apart from the constructor, since a file need not be read this far.
  void start_decoding() {
    constexpr int kFullHd = 1920 * 1088;
    expect(probe_streams(*container_));
    stream_ = video_stream(*container_);
    for (AVStream* other : std::span(container_->streams, container_->nb_streams)) {
      if (other != stream_) other->discard = AVDISCARD_ALL;  // Or HLS would fetch every rendition.
    }
    orientation_ = orientation_of(*stream_);
    // Each further thread holds a frame back.
    const std::int64_t pixels = std::int64_t{stream_->codecpar->width} * stream_->codecpar->height;
    decoder_ = open_decoder(*stream_->codecpar, pixels > kFullHd ? 0 : 1);
  }

  FrameRate rate() const override {
    constexpr double kFastest = 1000;  // Beyond which it is the container's clock.
    const AVRational rate = av_guess_frame_rate(container_.get(), stream_, nullptr);
    return rate.num > 0 && rate.den > 0 && av_q2d(rate) < kFastest ? FrameRate{rate.num, rate.den} : FrameRate{30, 1};
  }

  std::optional<VideoPicture> next() override {
    renew_deadline();
    const std::shared_ptr<AVFrame> frame = Frame(allocated(av_frame_alloc()));
    int status = 0;
    while ((status = avcodec_receive_frame(decoder_.get(), frame.get())) == AVERROR(EAGAIN)) {
      if (!feed_decoder()) return VideoPicture();
    }
    if (status < 0 && ending_ != 0) {
      if (ending_ != AVERROR_EOF || !is_whole()) expect(ending_);
      return std::nullopt;
    }
    if (status < 0 || frame->decode_error_flags != 0 || (frame->flags & AV_FRAME_FLAG_CORRUPT) != 0)
      return VideoPicture();
    return VideoPicture{.convert = [frame, turn = orientation_] { return upright(to_bgr(*frame), turn); }};
  }

 private:
  void open() {
    const std::string device = camera_device(connection_.location);
    if (!device.empty()) load_any_module(kCameraModule);
    AVDictionary* options = nullptr;
    const OnExit free_options([&] { av_dict_free(&options); });
    av_dict_set(&options, "protocol_whitelist", is_url(connection_.location) ? kProtocols : "file", 0);
    if (device.empty()) av_dict_set(&options, "format_whitelist", kContainers, 0);
    av_dict_set(&options, "rtsp_flags", "prefer_tcp", 0);  // UDP loses packets whenever the machine is busy.
    av_dict_set(&options, "allowed_media_types", "video", 0);
    av_dict_set(&options, "tls_verify", "1", 0);
    av_dict_set(&options, "fpsprobesize", "3", 0);           // Frames that are held back to measure the rate.
    av_dict_set(&options, "analyzeduration", "1000000", 0);  // Microseconds.

    renew_deadline();
    AVFormatContext* context = allocated(avformat_alloc_context());
    context->interrupt_callback = {[](void* self) { return static_cast<FfmpegStream*>(self)->is_late() ? 1 : 0; },
                                   this};
    check_certificates_of_parts(*context);
    if (!device.empty()) context->flags |= AVFMT_FLAG_NONBLOCK;  // A camera's read cannot be interrupted.
    const int status = device.empty()
                           ? avformat_open_input(&context, as_url(connection_.location).c_str(), nullptr, &options)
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

  void renew_deadline() { deadline_ = Clock::now() + std::chrono::duration_cast<Clock::duration>(connection_.timeout); }
  bool is_late() const { return connection_.stop.stop_requested() || Clock::now() > deadline_; }

  void expect(int status) const {
    if (status >= 0) return;
    if (is_late()) fail(ErrorKind::input, "no frame came for {:g} s", connection_.timeout.count());
    if (status == AVERROR_EOF) fail(ErrorKind::input, "the connection was closed");
    if (status == AVERROR_DEMUXER_NOT_FOUND) fail(ErrorKind::input, "it sends no video that Tercel reads");
    const bool is_mistake = status == AVERROR_HTTP_UNAUTHORIZED || status == AVERROR_HTTP_FORBIDDEN ||
                            status == AVERROR_PROTOCOL_NOT_FOUND || status == AVERROR(ENOENT);
    fail(is_mistake ? ErrorKind::argument : ErrorKind::input, "{}", describe(status));
  }

  /// Whether the stream has a length, and has been read to it.
  bool is_whole() const {
    const double length = static_cast<double>(container_->duration) / AV_TIME_BASE;
    return !is_late() && (is_recording_ || (length > 0 && seconds_read_ + 1 >= length));
  }

  /// Sends the decoder the next packet, or tells it that there are no more. False if that packet was damaged.
  bool feed_decoder() {
    int status = 0;
    do {
      if (status == AVERROR(EAGAIN)) std::this_thread::sleep_for(std::chrono::milliseconds(1));
      av_packet_unref(packet_.get());
      status = is_late() ? AVERROR_EXIT : av_read_frame(container_.get(), packet_.get());
    } while (status == AVERROR(EAGAIN) ||
             (status >= 0 && (packet_->stream_index != stream_->index || packet_->size == 0)));
    if (status < 0) {
      ending_ = status;
      avcodec_send_packet(decoder_.get(), nullptr);
      return true;
    }
    if (packet_->pts != AV_NOPTS_VALUE && stream_->start_time != AV_NOPTS_VALUE)
      seconds_read_ =
          (static_cast<double>(packet_->pts) - static_cast<double>(stream_->start_time)) * av_q2d(stream_->time_base);
    return (packet_->flags & AV_PKT_FLAG_CORRUPT) == 0 && avcodec_send_packet(decoder_.get(), packet_.get()) >= 0;
  }

  Connection connection_;  // These two first: closing the container asks whether it is late.
  Clock::time_point deadline_;
  Container container_;
  AVStream* stream_ = nullptr;
  Decoder decoder_;
  Orientation orientation_;
  Packet packet_{allocated(av_packet_alloc())};
  bool is_recording_ = false;
  double seconds_read_ = 0;
  int ending_ = 0;  // Why no more packets come.
};

}  // namespace

std::unique_ptr<StreamReader> open_stream(const Connection& connection, bool unless_file) {
  static std::once_flag warned;
  if (as_url(connection.location).starts_with("rtsps:"))
    std::call_once(warned, [] { warn("FFmpeg does not check the certificate of an rtsps server"); });
  auto stream = std::make_unique<FfmpegStream>(connection);
  if (unless_file && stream->is_recording()) return nullptr;
  stream->start_decoding();
  return stream;
}

}  // namespace tercel::ffmpeg
