#include "media/ffmpeg/common.h"

#include <array>
#include <cstdlib>
#include <vector>

#include "base/error.h"
#include "base/file.h"
#include "base/limits.h"
#include "base/pixels.h"
#include "base/text.h"

namespace tercel::ffmpeg {
namespace {

AVStream* first_video(AVFormatContext& container) {
  for (AVStream* stream : std::span(container.streams, container.nb_streams)) {
    const bool is_cover_art = (stream->disposition & AV_DISPOSITION_ATTACHED_PIC) != 0;
    if (stream->codecpar->codec_type == AVMEDIA_TYPE_VIDEO && !is_cover_art) return stream;
  }
  return nullptr;
}

/// FFmpeg would refuse it too, but without the reason.
void check_stated_size(const AVCodecParameters& stream) {
  if (stream.width > 0 && stream.height > 0) checked_size(stream.width, stream.height);
}

}  // namespace

std::string describe(int status) {
  std::array<char, AV_ERROR_MAX_STRING_SIZE> text{};
  av_strerror(status, text.data(), text.size());
  return lowercase(text.data());
}

int check(int status, ErrorKind kind) {
  if (status < 0) fail(kind, "{}", describe(status));
  return status;
}

std::string file_url(const std::filesystem::path& file) { return "file:" + file.string(); }

const AVInputFormat* format_to_force(const std::filesystem::path& file) {
  std::error_code ignored;
  const bool is_jpeg =
      fs::is_regular_file(file, ignored) && as_text(File::open(file, ErrorKind::input).head(2)) == "\xFF\xD8";
  return is_jpeg ? av_find_input_format("mjpeg") : nullptr;
}

Container open_container(const std::filesystem::path& file) {
  // Playlists and the like would open whatever else they name.
  constexpr const char* kContainers =
      "asf,avi,flv,gif,h264,hevc,ivf,m4v,matroska,mjpeg,mov,mpeg,mpegts,mpegvideo,mpjpeg,ogg,yuv4mpegpipe";
  const AVInputFormat* format = format_to_force(file);
  AVFormatContext* context = allocated(avformat_alloc_context());
  context->format_whitelist = av_strdup(kContainers);
  context->protocol_whitelist = av_strdup("file");
  if (avformat_open_input(&context, file_url(file).c_str(), format, nullptr) < 0)  // It frees the context then.
    fail(ErrorKind::input, "this is not a picture or video that Tercel reads, or it is damaged or cut short");
  return Container(context);
}

int read_packet(AVFormatContext& container, AVPacket& packet) {
  const int status = av_read_frame(&container, &packet);
  // FFmpeg takes the boundary that closes multipart JPEG for a faulty header.
  const bool is_closing = status == AVERROR_INVALIDDATA && container.iformat->name == std::string_view("mpjpeg") &&
                          avio_feof(container.pb) != 0;
  return is_closing ? AVERROR_EOF : status;
}

int probe_streams(AVFormatContext& container) {
  if (const AVStream* stream = first_video(container)) check_stated_size(*stream->codecpar);
  const auto most_pixels = static_cast<std::int64_t>(limits::kPixels.value());
  std::vector<AVDictionary*> options(container.nb_streams);
  for (AVDictionary*& option : options) av_dict_set_int(&option, "max_pixels", most_pixels, 0);
  const int status = avformat_find_stream_info(&container, options.data());
  for (AVDictionary*& option : options) av_dict_free(&option);
  return status;
}

AVStream* video_stream(AVFormatContext& container) {
  AVStream* stream = first_video(container);
  if (stream == nullptr) fail(ErrorKind::input, "it holds no video");
  return stream;
}

const std::uint8_t* side_data_of(const AVStream& stream, AVPacketSideDataType type) {
#if LIBAVFORMAT_VERSION_INT >= AV_VERSION_INT(60, 16, 100)  // FFmpeg 6.1
  const AVPacketSideData* found =
      av_packet_side_data_get(stream.codecpar->coded_side_data, stream.codecpar->nb_coded_side_data, type);
  return found != nullptr ? found->data : nullptr;
#else
  return av_stream_get_side_data(&stream, type, nullptr);
#endif
}

/// The matrix shows the stored point (p, q) at (m[0] p + m[3] q, m[1] p + m[4] q). The nearest quarter turn counts.
Orientation orientation_of(const AVStream& stream) {
  const auto* m = reinterpret_cast<const std::int32_t*>(side_data_of(stream, AV_PKT_DATA_DISPLAYMATRIX));
  if (m == nullptr) return {};
  const bool transpose = std::abs(std::int64_t{m[1]}) > std::abs(std::int64_t{m[0]});
  return {(transpose ? m[1] : m[0]) < 0, (transpose ? m[3] : m[4]) < 0, transpose};
}

double pixel_aspect_of(AVFormatContext& container, AVStream& stream, AVFrame& frame) {
  const double stored = av_q2d(av_guess_sample_aspect_ratio(&container, &stream, &frame));
  if (stored < kNarrowestPixel || stored > 1 / kNarrowestPixel) return 1;  // It is 0 if the file does not say.
  return orientation_of(stream).transpose ? 1 / stored : stored;
}

Decoder create_decoder(const AVCodecParameters& stream) {
  check_stated_size(stream);
  const AVCodec* codec = avcodec_find_decoder(stream.codec_id);
  if (codec == nullptr) fail(ErrorKind::input, "FFmpeg has no decoder for {}", avcodec_get_name(stream.codec_id));
  Decoder decoder(allocated(avcodec_alloc_context3(codec)));
  check(avcodec_parameters_to_context(decoder.get(), &stream), ErrorKind::input);
  decoder->max_pixels = static_cast<std::int64_t>(limits::kPixels.value());
  return decoder;
}

bool is_interlaced(const AVFrame& frame) {
#ifdef AV_FRAME_FLAG_INTERLACED
  return (frame.flags & AV_FRAME_FLAG_INTERLACED) != 0;
#else
  return frame.interlaced_frame != 0;
#endif
}

}  // namespace tercel::ffmpeg
