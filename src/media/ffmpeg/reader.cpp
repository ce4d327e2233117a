#include <algorithm>
#include <climits>
#include <cmath>
#include <utility>

#include "base/error.h"
#include "media/ffmpeg/common.h"
#include "media/ffmpeg/decoder.h"

namespace tercel::ffmpeg {
namespace {

/// The share of the header's frames that are pictures. An AVI keeps time with empty chunks, which its index leaves out.
AVRational real_share(const AVFormatContext& container, AVStream& stream) {
  const int indexed = avformat_index_get_entries_count(&stream);
  // Without an index at its end, FFmpeg lists only the few frames that it has read.
  const AVIndexEntry* last = avformat_index_get_entry(&stream, indexed - 1);
  const bool reaches_end = last != nullptr && last->timestamp >= stream.nb_frames - stream.nb_frames / 10 - 2;
  const bool pads = container.iformat->name == std::string_view("avi") && reaches_end && indexed < stream.nb_frames;
  return pads && stream.nb_frames <= INT_MAX ? AVRational{indexed, static_cast<int>(stream.nb_frames)}
                                             : AVRational{1, 1};
}

class FfmpegReader final : public VideoReader {
 public:
  explicit FfmpegReader(const std::filesystem::path& file)
      : container_(open_container(file)),
        stream_(probe()),
        decoder_(*stream_, /*threads=*/0, /*is_live=*/false),
        orientation_(orientation_of(*stream_)),
        real_share_(real_share(*container_, *stream_)) {}

  // The average keeps the length of a video whose frames are unevenly spaced. But a container with a coarse clock
  // makes it slightly wrong for an even one, whose exact rate FFmpeg finds from the spacing.
  FrameRate rate() const override {
    const AVRational even = av_guess_frame_rate(container_.get(), stream_, nullptr);
    const AVRational average = av_mul_q(stream_->avg_frame_rate, real_share_);
    const bool uneven =
        is_positive(average) && (!is_positive(even) || std::abs(av_q2d(average) / av_q2d(even) - 1) > 5e-4);
    const AVRational rate = uneven ? average : even;
    return is_positive(rate) ? FrameRate{rate.num, rate.den} : FrameRate{25, 1};
  }

  std::int64_t frame_count() const override {
    if (stream_->nb_frames > 0) return stream_->nb_frames * real_share_.num / real_share_.den;
    return std::llround(stated_seconds() * rate().numerator / rate().denominator);
  }

  std::optional<VideoPicture> next() override {
    const std::shared_ptr<AVFrame> frame = Frame(allocated(av_frame_alloc()));
    while (true) {
      const int status = decoder_.receive(*frame);
      if (decoder_.take_withheld() > 0) note_damage("frames could not be decoded");
      if (status >= 0) break;
      if (status != AVERROR(EAGAIN) && status != AVERROR_EOF) note_damage(describe(status));
      if (status == AVERROR_EOF || (drained_ && ++failures_at_end_ > kMostDelayed)) {
        if (!damage_.empty()) fail(ErrorKind::input, "{}", std::exchange(damage_, {}));
        return std::nullopt;
      }
      if (status == AVERROR(EAGAIN) && !drained_) feed_decoder();
    }
    if (!decoder_.is_sound()) note_damage("a frame is incomplete, or depends on one that is lost");
    check_colors(*frame);
    time_ = time_of(*frame);
    return VideoPicture{time_, [frame, turn = orientation_] { return upright(to_bgr(*frame), turn); },
                        pixel_aspect_of(*container_, *stream_, *frame)};
  }

 private:
  static constexpr int kMostDelayed = 64;  // Frames inside a decoder, each of which can fail once as it drains.

  static bool is_positive(AVRational rate) { return rate.num > 0 && rate.den > 0; }

  static double seconds(std::int64_t timestamp, const AVStream& stream) {
    const std::int64_t start = stream.start_time == AV_NOPTS_VALUE ? 0 : stream.start_time;
    return (static_cast<double>(timestamp) - static_cast<double>(start)) * av_q2d(stream.time_base);
  }

  double stated_seconds() const {
    const bool known =
        container_->duration > 0 && container_->duration_estimation_method != AVFMT_DURATION_FROM_BITRATE;
    return known ? static_cast<double>(container_->duration) / AV_TIME_BASE : 0;
  }

  double time_of(const AVFrame& frame) {
    const bool is_first = std::exchange(at_start_, false);
    if (frame.best_effort_timestamp != AV_NOPTS_VALUE) return seconds(frame.best_effort_timestamp, *stream_);
    return is_first ? 0 : time_ + static_cast<double>(rate().denominator) / rate().numerator;
  }

  void note_damage(std::string_view cause) {
    if (damage_.empty()) damage_ = fmt::format("the video is damaged after {:.2f} s: {}", time_, cause);
  }

  Listening listen_for_loss() {
    return Listening([this](const LogEntry& entry) { has_skipped_ |= tells_of_loss(entry); });
  }

  AVStream* probe() {
    const Listening listening = listen_for_loss();
    check(probe_streams(*container_), ErrorKind::input);
    return video_stream(*container_);
  }

  /// MPEG-TS flags the packets around a gap in its count. One just before a key frame is where two recordings join.
  void note_if_interrupted(const AVPacket& packet) {
    constexpr int kPacketsAtJoint = 2;
    if ((packet.flags & AV_PKT_FLAG_KEY) != 0) packets_since_gap_ = 0;
    if (packets_since_gap_ > 0 || (packet.flags & AV_PKT_FLAG_CORRUPT) != 0) ++packets_since_gap_;
    if (packets_since_gap_ > kPacketsAtJoint) note_damage("part of it is missing");
  }

  /// Sends the decoder the next packet of the video, or tells it that there are no more.
  void feed_decoder() {
    int status = 0;
    do {
      const Listening listening = listen_for_loss();
      av_packet_unref(packet_.get());
      status = read_packet(*container_, *packet_);
      if (status >= 0) note_progress(*packet_);
    } while (status >= 0 && (packet_->stream_index != stream_->index || packet_->size == 0));

    if (has_skipped_) note_damage("part of it could not be read");
    if (status >= 0) note_if_interrupted(*packet_);
    if (status < 0) {
      if (status != AVERROR_EOF) note_damage(describe(status));
      note_if_cut_short();
      drained_ = true;
    }
    status = decoder_.send(drained_ ? nullptr : packet_.get());
    // A decoder has no status of its own for a frame that is too large.
    if (status == AVERROR(EINVAL)) return note_damage("a frame is invalid, or has more pixels than TERCEL_MAX_PIXELS");
    if (status < 0) note_damage(describe(status));
  }

  void note_progress(const AVPacket& packet) {
    const AVStream& stream = *container_->streams[packet.stream_index];
    const std::int64_t timestamp = packet.pts != AV_NOPTS_VALUE ? packet.pts : packet.dts;
    if (timestamp == AV_NOPTS_VALUE) return;
    const double length = static_cast<double>(packet.duration) * av_q2d(stream.time_base);
    const double end = static_cast<double>(timestamp) * av_q2d(stream.time_base) + length;
    if (packets_++ > 0) longest_gap_ = std::max(longest_gap_, end - read_until_);
    read_until_ = std::max(read_until_, end);
  }

  /// Demuxers end a cut file as they do a whole one. Its index, or the length in its header, gives it away.
  void note_if_cut_short() {
    const double slack = 1 + longest_gap_;  // Some containers do not say how long the last frame is shown.
    const AVIndexEntry* last = avformat_index_get_entry(stream_, avformat_index_get_entries_count(stream_) - 1);
    const bool index_overruns = last != nullptr && last->pos + last->size > avio_size(container_->pb);
    if (index_overruns || (read_until_ > 0 && read_until_ + slack < stated_seconds())) {
      damage_ = fmt::format("the video is cut short: it ends at {:.2f} s of {:.2f} s", read_until_, stated_seconds());
    }
  }

  bool has_skipped_ = false;  // First, since probing sets it.
  Container container_;
  AVStream* stream_;
  VideoDecoder decoder_;
  Orientation orientation_;
  AVRational real_share_;
  Packet packet_{allocated(av_packet_alloc())};
  bool at_start_ = true;
  bool drained_ = false;
  int failures_at_end_ = 0;
  double time_ = 0;        // Of the latest frame.
  double read_until_ = 0;  // The end of the latest packet of any stream: the sound may outlast the picture.
  double longest_gap_ = 0;
  std::int64_t packets_ = 0;
  std::int64_t packets_since_gap_ = 0;
  std::string damage_;
};

}  // namespace

std::unique_ptr<VideoReader> open_reader(const std::filesystem::path& file) {
  return std::make_unique<FfmpegReader>(file);
}

}  // namespace tercel::ffmpeg
