#include "media/ffmpeg/sound.h"

#include <cmath>

#include "base/error.h"
#include "base/log.h"

namespace tercel::ffmpeg {
namespace {

/// The packets as the file has them.
class StoredSound final : public Sound {
 public:
  StoredSound(Container container, AVStream& stream, double start, double seconds)
      : container_(std::move(container)), stream_(stream), length_(ticks(seconds)) {
    const AVStream& video = *video_stream(*container_);
    const bool has_start = video.start_time != AV_NOPTS_VALUE;
    start_ = ticks(start + (has_start ? static_cast<double>(video.start_time) * av_q2d(video.time_base) : 0));
    for (AVStream* other : std::span(container_->streams, container_->nb_streams))
      other->discard = other == &stream ? AVDISCARD_DEFAULT : AVDISCARD_ALL;
    // It lands early, since some containers seek only roughly. If it fails, all before is read and passed over.
    constexpr double kEarly = 5;
    if (start > kEarly) av_seek_frame(container_.get(), stream.index, start_ - ticks(kEarly), AVSEEK_FLAG_BACKWARD);
  }

  const AVCodecParameters& parameters() const override { return *stream_.codecpar; }
  AVRational time_base() const override { return stream_.time_base; }

  Packet next() override {
    constexpr std::int64_t kFarthest = std::int64_t{1} << 60;
    Packet packet(allocated(av_packet_alloc()));
    for (; av_read_frame(container_.get(), packet.get()) >= 0; av_packet_unref(packet.get())) {
      if (packet->stream_index != stream_.index || packet->pts < -kFarthest || packet->pts > kFarthest) continue;
      packet->duration = std::clamp<std::int64_t>(packet->duration, 0, ticks(1));
      // Where two recordings join, the clock jumps back. The sound then goes straight on, as the frames do.
      if (latest_ && packet->pts - start_ < *latest_ - ticks(1)) start_ = packet->pts - *latest_ - packet->duration;
      const std::int64_t time = packet->pts - start_;
      if (time >= length_) return nullptr;
      // A decoder needs the packet before the first that is heard.
      if (time < -packet->duration || (latest_ && time <= *latest_)) continue;
      latest_ = packet->pts = packet->dts = time;
      av_packet_free_side_data(packet.get());
      return packet;
    }
    return nullptr;
  }

 private:
  std::int64_t ticks(double seconds) const {
    return std::llround(std::clamp(seconds / av_q2d(time_base()), -1e18, 1e18));
  }

  Container container_;
  AVStream& stream_;
  std::int64_t length_;  // In the stream's ticks, as are the next two.
  std::int64_t start_ = 0;
  std::optional<std::int64_t> latest_;
};

}  // namespace

std::unique_ptr<Sound> open_sound(const std::filesystem::path& video, double start, double seconds) {
  if (video.empty()) return nullptr;
  try {
    Container container = open_container(video);
    check(probe_streams(*container), ErrorKind::input);
    const int index = av_find_best_stream(container.get(), AVMEDIA_TYPE_AUDIO, -1, -1, nullptr, 0);
    if (index < 0) return nullptr;
    AVStream& stream = *container->streams[index];
    // AAC without a header of its own is in a form for broadcasts.
    const bool is_fit = stream.codecpar->codec_id == AV_CODEC_ID_AAC && stream.codecpar->extradata_size > 0 &&
                        stream.codecpar->sample_rate > 0;
    std::unique_ptr<Sound> stored = std::make_unique<StoredSound>(std::move(container), stream, start, seconds);
    return is_fit ? std::move(stored) : as_aac(std::move(stored));
  } catch (const Error& error) {
    warn("the sound of {} is left out: {}", video.string(), error.what());
    return nullptr;
  }
}

}  // namespace tercel::ffmpeg
