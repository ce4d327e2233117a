// Any sound, encoded again as AAC.

extern "C" {
#include <libavutil/audio_fifo.h>
#include <libavutil/opt.h>
#include <libswresample/swresample.h>
}

#include <algorithm>

#include "base/error.h"
#include "media/ffmpeg/sound.h"

namespace tercel::ffmpeg {
namespace {

constexpr int kSampleRate = 48'000;

class AacSound final : public Sound {
 public:
  explicit AacSound(std::unique_ptr<Sound> stored)
      : stored_(std::move(stored)), decoder_(create_decoder(stored_->parameters())) {
    constexpr std::int64_t kBitsPerChannel = 80'000;  // In a second.
    decoder_->pkt_timebase = stored_->time_base();
    check(avcodec_open2(decoder_.get(), nullptr, nullptr), ErrorKind::input);
    const int channels = std::clamp(decoder_->ch_layout.nb_channels, 1, 2);
    av_channel_layout_default(&encoder_->ch_layout, channels);
    encoder_->sample_fmt = AV_SAMPLE_FMT_FLTP;
    encoder_->sample_rate = kSampleRate;
    encoder_->time_base = time_base();
    encoder_->bit_rate = kBitsPerChannel * channels;
    encoder_->flags |= AV_CODEC_FLAG_GLOBAL_HEADER | AV_CODEC_FLAG_BITEXACT;
    av_opt_set(encoder_->priv_data, "aac_coder", "fast", 0);
    check(avcodec_open2(encoder_.get(), nullptr, nullptr), ErrorKind::input);
    check(avcodec_parameters_from_context(parameters_.get(), encoder_.get()), ErrorKind::input);
    samples_.reset(allocated(av_audio_fifo_alloc(encoder_->sample_fmt, channels, encoder_->frame_size)));
  }

  const AVCodecParameters& parameters() const override { return *parameters_; }
  AVRational time_base() const override { return {1, kSampleRate}; }

  Packet next() override {
    Packet packet(allocated(av_packet_alloc()));
    int status = 0;
    while ((status = avcodec_receive_packet(encoder_.get(), packet.get())) == AVERROR(EAGAIN)) feed_encoder();
    return status >= 0 ? std::move(packet) : nullptr;
  }

 private:
  /// With no samples yet.
  Frame frame_for_encoder() const {
    Frame frame(allocated(av_frame_alloc()));
    frame->format = encoder_->sample_fmt;
    frame->sample_rate = kSampleRate;
    check(av_channel_layout_copy(&frame->ch_layout, &encoder_->ch_layout), ErrorKind::output);
    return frame;
  }

  void feed_encoder() {
    while (!has_ended_ && av_audio_fifo_size(samples_.get()) < encoder_->frame_size) decode_packet();
    const Frame frame = frame_for_encoder();
    frame->nb_samples = std::min(av_audio_fifo_size(samples_.get()), encoder_->frame_size);
    if (frame->nb_samples > 0) {
      check(av_frame_get_buffer(frame.get(), 0), ErrorKind::output);
      av_audio_fifo_read(samples_.get(), reinterpret_cast<void**>(frame->data), frame->nb_samples);
      frame->pts = first_waiting_.value();
      first_waiting_ = frame->pts + frame->nb_samples;
    }
    // Samples that it refuses, such as NaNs, end the sound.
    if (frame->nb_samples == 0 || avcodec_send_frame(encoder_.get(), frame.get()) < 0)
      check(avcodec_send_frame(encoder_.get(), nullptr), ErrorKind::output);
  }

  void decode_packet() {
    const Packet packet = stored_->next();
    has_ended_ = !packet;
    avcodec_send_packet(decoder_.get(), packet.get());
    const Frame decoded(allocated(av_frame_alloc()));
    while (avcodec_receive_frame(decoder_.get(), decoded.get()) >= 0) add(*decoded);
  }

  void add(AVFrame& decoded) {
    constexpr int kLeastGap = kSampleRate / 10;
    if (decoded.ch_layout.order == AV_CHANNEL_ORDER_UNSPEC)
      av_channel_layout_default(&decoded.ch_layout, decoded.ch_layout.nb_channels);
    const Frame converted = frame_for_encoder();
    if (swr_convert_frame(resampler_.get(), converted.get(), &decoded) < 0) {
      swr_close(resampler_.get());  // The form has changed. It sets itself up again.
      if (swr_convert_frame(resampler_.get(), converted.get(), &decoded) < 0) return;
    }
    // Where sound is missing, what follows keeps its time.
    const std::int64_t time =
        decoded.pts == AV_NOPTS_VALUE ? 0 : av_rescale_q(decoded.pts, stored_->time_base(), time_base());
    const std::int64_t first = time - av_audio_fifo_size(samples_.get());
    if (!first_waiting_ || first > *first_waiting_ + kLeastGap) first_waiting_ = first;
    check(av_audio_fifo_write(samples_.get(), reinterpret_cast<void**>(converted->data), converted->nb_samples),
          ErrorKind::output);
  }

  std::unique_ptr<Sound> stored_;
  Decoder decoder_;
  Handle<AVCodecContext, avcodec_free_context> encoder_{
      allocated(avcodec_alloc_context3(avcodec_find_encoder(AV_CODEC_ID_AAC)))};
  Parameters parameters_{allocated(avcodec_parameters_alloc())};
  Handle<SwrContext, swr_free> resampler_{allocated(swr_alloc())};
  Handle<AVAudioFifo, av_audio_fifo_free> samples_;
  std::optional<std::int64_t> first_waiting_;  // The time of the first of those samples.
  bool has_ended_ = false;
};

}  // namespace

std::unique_ptr<Sound> as_aac(std::unique_ptr<Sound> sound) { return std::make_unique<AacSound>(std::move(sound)); }

}  // namespace tercel::ffmpeg
