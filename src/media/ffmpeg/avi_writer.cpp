#include "media/ffmpeg/output.h"
#include "media/picture.h"

namespace tercel::ffmpeg {
namespace {

class AviWriter final : public VideoEncoder {
 public:
  AviWriter(const std::filesystem::path& file, Size size, const VideoOptions& options)
      : quality_{options.quality.value_or(JpegQuality().quality)},
        period_{options.rate.denominator, options.rate.numerator},
        output_(file, "avi"),
        stream_(output_.add_video(AV_CODEC_ID_MJPEG, size, options, period_)) {
    output_.start("flush_packets=1");
  }

  void write(const Image& frame, std::optional<double> /*time*/) override {
    const Packet packet = packet_of(encode_jpeg(frame, quality_));
    packet->flags = AV_PKT_FLAG_KEY;
    packet->pts = packet->dts = frames_++;
    packet->duration = 1;
    output_.write(*packet, period_, stream_);
  }

  void finish(const std::filesystem::path& /*file*/) override { output_.finish(); }

 private:
  JpegQuality quality_;
  AVRational period_;
  Output output_;
  AVStream& stream_;
  std::int64_t frames_ = 0;
};

}  // namespace

std::unique_ptr<VideoEncoder> create_avi(const std::filesystem::path& file, Size size, const VideoOptions& options) {
  return std::make_unique<AviWriter>(file, size, options);
}

}  // namespace tercel::ffmpeg
