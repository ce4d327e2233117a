// An MP4 is written in fragments, each of which plays as soon as it is there. At the end it is written again in one
// piece,

// with its index first and with the sound, which is the form that every player can seek in.

#include <algorithm>
#include <cmath>
#include <cstring>

#include "base/file.h"
#include "base/log.h"
#include "media/ffmpeg/output.h"
#include "media/ffmpeg/scaler.h"
#include "media/ffmpeg/sound.h"
#include "media/ffmpeg/timeline.h"
#include "media/h264.h"

namespace tercel::ffmpeg {
namespace {

/// The frame's own size, unless that is too large for the encoder.
Size fitted(Size size) {
  constexpr double kBlockSide = H264Encoder::kBlockSide;
  const auto blocks = [](int pixels) { return std::ceil(pixels / kBlockSide); };
  const auto fits = [&](Size tried) {
    return blocks(tried.width) * blocks(tried.height) <= H264Encoder::kMostBlocks &&
           blocks(std::max(tried.width, tried.height)) <= H264Encoder::kMostBlocksAlongSide;
  };
  const int longer = std::max(size.width, size.height);
  Size fitting = size;
  for (int side = std::min(longer / 2 * 2, H264Encoder::kMostBlocksAlongSide * H264Encoder::kBlockSide); !fits(fitting);
       side -= 2) {
    const auto scaled = [&](int length) {
      return std::max(static_cast<int>(std::lround(1.0 * length * side / longer)), 1);
    };
    fitting = {scaled(size.width), scaled(size.height)};
  }
  if (fitting != size) {
    warn("frames of {}x{} are too large for H.264, so they are saved at {}x{}. codec=mjpeg keeps their size",
         size.width, size.height, fitting.width, fitting.height);
  }
  return fitting;
}

/// BGR frames as the encoder takes them. The last column and row are repeated up to a size that it allows.
class PlaneMaker {
 public:
  explicit PlaneMaker(Size shown) : shown_(shown), planes_(allocated(av_frame_alloc())) {
    const auto allowed = [](int side) { return std::max(side + side % 2, H264Encoder::kBlockSide); };
    planes_->format = AV_PIX_FMT_YUV420P;
    planes_->width = allowed(shown.width);
    planes_->height = allowed(shown.height);
    if (av_frame_get_buffer(planes_.get(), 0) < 0) throw std::bad_alloc();
  }

  Size size() const { return {planes_->width, planes_->height}; }

  H264Encoder::Planes of(const Image& frame) {
    scaler_.reset(sws_getCachedContext(scaler_.release(), frame.width(), frame.height(), AV_PIX_FMT_BGR24, shown_.width,
                                       shown_.height, AV_PIX_FMT_YUV420P, SWS_BILINEAR | SWS_ACCURATE_RND, nullptr,
                                       nullptr, nullptr));
    // swscale reads whole vectors, and so past the end of a picture that has no room to spare.
    const std::array<int, 4> strides{3 * padded(frame.width() + 1)};
    rows_.resize(static_cast<std::size_t>(strides[0]) * frame.height());
    for (int y = 0; y < frame.height(); ++y)
      std::copy_n(frame.row(y), 3 * frame.width(), &rows_[static_cast<std::size_t>(y) * strides[0]]);
    const std::array<const std::uint8_t*, 4> starts{rows_.data()};
    check(sws_scale(allocated(scaler_.get()), starts.data(), strides.data(), 0, frame.height(), planes_->data,
                    planes_->linesize),
          ErrorKind::output);
    H264Encoder::Planes planes{};
    for (int plane = 0; plane < 3; ++plane) {
      if (size() != shown_) repeat_edges(plane);
      planes.starts[plane] = planes_->data[plane];
      planes.strides[plane] = planes_->linesize[plane];
    }
    return planes;
  }

 private:
  void repeat_edges(int plane) const {
    const int shift = plane == 0 ? 0 : 1;
    const int width = AV_CEIL_RSHIFT(shown_.width, shift);
    const int height = AV_CEIL_RSHIFT(shown_.height, shift);
    for (int y = 0; y < planes_->height >> shift; ++y) {
      std::uint8_t* row = Field().row(*planes_, plane, y);
      if (y >= height) std::copy_n(Field().row(*planes_, plane, height - 1), width, row);
      std::fill(row + width, row + (planes_->width >> shift), row[width - 1]);
    }
  }

  Size shown_;
  std::vector<std::uint8_t> rows_;
  Frame planes_;
  Handle<SwsContext, sws_freeContext> scaler_;
};

class Mp4Writer final : public VideoEncoder {
 public:
  Mp4Writer(const fs::path& file, Size size, const VideoOptions& options)
      : sound_(options.sound),
        timeline_(options.rate),
        planes_(fitted(size)),
        encoder_(h264_module().create(planes_.size(), options)),
        output_(file, "mp4"),
        stream_(output_.add_video(AV_CODEC_ID_H264, planes_.size(), options, timeline_.time_base())) {
    const std::string headers = encoder_->headers();
    AVCodecParameters& parameters = *stream_.codecpar;
    parameters.extradata =
        static_cast<std::uint8_t*>(allocated(av_mallocz(headers.size() + AV_INPUT_BUFFER_PADDING_SIZE)));
    parameters.extradata_size = static_cast<int>(headers.size());
    std::ranges::copy(headers, parameters.extradata);
    // Without a trailer the muxer keeps no list of its fragments, so memory is flat.
    output_.start("movflags=empty_moov+default_base_moof+skip_trailer:frag_duration=1000000:flush_packets=1");
  }

  void write(const Image& frame, std::optional<double> time) override {
    constexpr int kSecondsBetweenKeys = 5;
    constexpr int kFewestBetweenKeys = 25;  // Frames.
    const std::int64_t tick = timeline_.place(time);
    const bool wants_key = ++frames_since_key_ >= kFewestBetweenKeys &&
                           tick - latest_key_ >= std::int64_t{kSecondsBetweenKeys} * timeline_.time_base().den;
    const H264Encoder::Coded coded = encoder_->encode(planes_.of(frame), wants_key);
    write_waiting(tick);
    waiting_ = packet_of(coded.units);
    waiting_->pts = waiting_->dts = tick;
    if (!coded.is_key) return;
    waiting_->flags = AV_PKT_FLAG_KEY;
    latest_key_ = tick;
    frames_since_key_ = 0;
  }

  void finish(const fs::path& file) override {
    const std::int64_t end = waiting_->pts + timeline_.period();
    write_waiting(end);
    output_.finish();
    const double seconds = static_cast<double>(end) * av_q2d(timeline_.time_base());
    TemporaryFile whole(file.parent_path());
    join_fragments(file, whole.path(), open_sound(sound_, timeline_.origin(), seconds).get(), end);
    whole.rename(file);
  }

 private:
  void write_waiting(std::int64_t end) {
    if (!waiting_) return;
    waiting_->duration = end - waiting_->pts;
    output_.write(*waiting_, timeline_.time_base(), stream_);
  }

  /// `sound` may be null. `end` is in ticks.
  void join_fragments(const fs::path& fragments, const fs::path& whole, Sound* sound, std::int64_t end) const {
    const Container input = open_container(fragments);
    const AVRational time_base = stream_.time_base;
    Output output(whole, "mp4");
    AVStream& video = output.add_stream(*video_stream(*input)->codecpar, time_base);
    video.sample_aspect_ratio = video.codecpar->sample_aspect_ratio = stream_.sample_aspect_ratio;
    const AVStream* audio = sound != nullptr ? &output.add_stream(sound->parameters(), sound->time_base()) : nullptr;
    output.start("movflags=faststart");

    Packet heard = sound != nullptr ? sound->next() : nullptr;
    const auto add_sound_until = [&](std::int64_t tick) {
      for (; heard && av_compare_ts(heard->dts, sound->time_base(), tick, time_base) < 0; heard = sound->next())
        output.write(*heard, sound->time_base(), *audio);
    };
    const Packet packet(allocated(av_packet_alloc()));
    for (int status = 0; (status = av_read_frame(input.get(), packet.get())) != AVERROR_EOF;) {
      check(status, ErrorKind::output);
      add_sound_until(packet->dts);
      packet->duration = timeline_.period();  // The muxer heeds only the last one's, which the demuxer leaves out.
      output.write(*packet, time_base, video);
    }
    add_sound_until(end);
    output.finish();
  }

  const fs::path sound_;
  Timeline timeline_;
  PlaneMaker planes_;
  std::unique_ptr<H264Encoder> encoder_;
  Output output_;
  AVStream& stream_;
  Packet waiting_;  // The latest frame, whose length only the next one tells.
  std::int64_t latest_key_ = 0;
  int frames_since_key_ = 0;
};

}  // namespace

std::unique_ptr<VideoEncoder> create_mp4(const fs::path& file, Size size, const VideoOptions& options) {
  return std::make_unique<Mp4Writer>(file, size, options);
}

}  // namespace tercel::ffmpeg
