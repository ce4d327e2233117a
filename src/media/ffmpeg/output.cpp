#include "media/ffmpeg/output.h"

#include <cstring>

#include "base/on_exit.h"
#include "media/fraction.h"

namespace tercel::ffmpeg {

Output::Output(const std::filesystem::path& file, const char* format) {
  AVFormatContext* container = nullptr;
  check(avformat_alloc_output_context2(&container, nullptr, format, file_url(file).c_str()), ErrorKind::output);
  container_.reset(container);
  container->flags |= AVFMT_FLAG_BITEXACT;  // Which leaves out FFmpeg's own tags.
  check(avio_open(&container->pb, container->url, AVIO_FLAG_WRITE), ErrorKind::output);
}

void Output::close(AVFormatContext* container) {
  avio_closep(&container->pb);
  avformat_free_context(container);
}

AVStream& Output::add_stream(const AVCodecParameters& parameters, AVRational time_base) {
  AVStream& stream = *allocated(avformat_new_stream(container_.get(), nullptr));
  check(avcodec_parameters_copy(stream.codecpar, &parameters), ErrorKind::output);
  stream.codecpar->codec_tag = 0;  // It belongs to the container that it came from.
  stream.sample_aspect_ratio = parameters.sample_aspect_ratio;
  stream.time_base = time_base;
  return stream;
}

AVStream& Output::add_video(AVCodecID codec, Size size, const VideoOptions& options, AVRational time_base) {
  const Parameters parameters(allocated(avcodec_parameters_alloc()));
  const Fraction aspect = as_fraction(options.pixel_aspect);
  parameters->codec_type = AVMEDIA_TYPE_VIDEO;
  parameters->codec_id = codec;
  parameters->width = size.width;
  parameters->height = size.height;
  parameters->sample_aspect_ratio = {aspect.numerator, aspect.denominator};
  AVStream& stream = add_stream(*parameters, time_base);
  stream.avg_frame_rate = {options.rate.numerator, options.rate.denominator};
  return stream;
}

void Output::start(const char* options) {
  AVDictionary* parsed = nullptr;
  const OnExit free_options([&] { av_dict_free(&parsed); });
  check(av_dict_parse_string(&parsed, options, "=", ":", 0), ErrorKind::output);
  check(avformat_write_header(container_.get(), &parsed), ErrorKind::output);
}

void Output::write(AVPacket& packet, AVRational time_base, const AVStream& stream) {
  av_packet_rescale_ts(&packet, time_base, stream.time_base);
  packet.stream_index = stream.index;
  packet.pos = -1;
  check(av_interleaved_write_frame(container_.get(), &packet), ErrorKind::output);
}

void Output::finish() {
  check(av_write_trailer(container_.get()), ErrorKind::output);
  check(avio_closep(&container_->pb), ErrorKind::output);
}

Packet packet_of(std::string_view bytes) {
  Packet packet(allocated(av_packet_alloc()));
  check(av_new_packet(packet.get(), static_cast<int>(bytes.size())), ErrorKind::output);
  std::memcpy(packet->data, bytes.data(), bytes.size());
  return packet;
}

}  // namespace tercel::ffmpeg
