#include <cstring>

#include "media/ffmpeg/common.h"

namespace tercel::ffmpeg {
namespace {

void close_output(AVFormatContext* container) {
  avio_closep(&container->pb);
  avformat_free_context(container);
}

class FfmpegWriter final : public VideoWriter {
 public:
  FfmpegWriter(const std::filesystem::path& file, Size size, FrameRate rate)
      : period_{rate.denominator, rate.numerator} {
    AVFormatContext* container = nullptr;
    check(avformat_alloc_output_context2(&container, nullptr, "avi", nullptr), ErrorKind::output);
    container_.reset(container);
    stream_ = allocated(avformat_new_stream(container, nullptr));
    stream_->time_base = period_;
    stream_->avg_frame_rate = av_inv_q(period_);
    stream_->codecpar->codec_type = AVMEDIA_TYPE_VIDEO;
    stream_->codecpar->codec_id = AV_CODEC_ID_MJPEG;
    stream_->codecpar->width = size.width;
    stream_->codecpar->height = size.height;
    check(avio_open(&container->pb, file_url(file).c_str(), AVIO_FLAG_WRITE), ErrorKind::output);
    check(avformat_write_header(container, nullptr), ErrorKind::output);
  }

  void write(std::string_view jpeg) override {
    const Packet packet(allocated(av_packet_alloc()));
    check(av_new_packet(packet.get(), static_cast<int>(jpeg.size())), ErrorKind::output);
    std::memcpy(packet->data, jpeg.data(), jpeg.size());
    packet->flags = AV_PKT_FLAG_KEY;
    packet->pts = packet->dts = frames_++;
    packet->duration = 1;
    av_packet_rescale_ts(packet.get(), period_, stream_->time_base);  // The muxer may have chosen another clock.
    check(av_write_frame(container_.get(), packet.get()), ErrorKind::output);
  }

  void finish() override {
    check(av_write_trailer(container_.get()), ErrorKind::output);
    check(avio_closep(&container_->pb), ErrorKind::output);
  }

 private:
  AVRational period_;
  Handle<AVFormatContext, close_output> container_;
  AVStream* stream_ = nullptr;
  std::int64_t frames_ = 0;
};

}  // namespace

std::unique_ptr<VideoWriter> create_writer(const std::filesystem::path& file, Size size, FrameRate rate) {
  return std::make_unique<FfmpegWriter>(file, size, rate);
}

}  // namespace tercel::ffmpeg
