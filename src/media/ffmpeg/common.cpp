#include "media/ffmpeg/common.h"

extern "C" {
#include <libavutil/pixdesc.h>
#include <libswscale/swscale.h>
}

#include <array>
#include <cstdlib>
#include <vector>

#include "base/error.h"
#include "base/limits.h"
#include "base/pixels.h"
#include "base/text.h"

namespace tercel::ffmpeg {
namespace {

/// One thread's converter, which is made again only when the frames change.
class Converter {
 public:
  SwsContext* prepare(const AVFrame& frame) {
    const std::array<int, 5> wanted{frame.width, frame.height, frame.format, frame.colorspace, frame.color_range};
    if (context_ && wanted == prepared_for_) return context_.get();

    const auto format = static_cast<AVPixelFormat>(frame.format);
    context_.reset(sws_getContext(frame.width, frame.height, format, frame.width, frame.height, AV_PIX_FMT_BGR24,
                                  SWS_BICUBIC, nullptr, nullptr, nullptr));
    if (!context_) fail(ErrorKind::input, "its pixel format, {}, cannot be converted", av_get_pix_fmt_name(format));
    if (frame.color_range != AVCOL_RANGE_UNSPECIFIED || frame.colorspace != AVCOL_SPC_UNSPECIFIED) {
      constexpr int kUnchanged = 1 << 16;  // Of contrast and saturation.
      const int* matrix = sws_getCoefficients(frame.colorspace);
      sws_setColorspaceDetails(context_.get(), matrix, frame.color_range == AVCOL_RANGE_JPEG ? 1 : 0, matrix, 1, 0,
                               kUnchanged, kUnchanged);
    }
    prepared_for_ = wanted;
    return context_.get();
  }

 private:
  Handle<SwsContext, sws_freeContext> context_;
  std::array<int, 5> prepared_for_{};
};

const std::int32_t* display_matrix(const AVStream& stream) {
#if LIBAVFORMAT_VERSION_MAJOR >= 61
  const AVPacketSideData* data = av_packet_side_data_get(
      stream.codecpar->coded_side_data, stream.codecpar->nb_coded_side_data, AV_PKT_DATA_DISPLAYMATRIX);
  return data != nullptr ? reinterpret_cast<const std::int32_t*>(data->data) : nullptr;
#else
  return reinterpret_cast<const std::int32_t*>(av_stream_get_side_data(&stream, AV_PKT_DATA_DISPLAYMATRIX, nullptr));
#endif
}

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

/// The matrix shows the stored point (p, q) at (m[0] p + m[3] q, m[1] p + m[4] q). The nearest quarter turn counts.
Orientation orientation_of(const AVStream& stream) {
  const std::int32_t* m = display_matrix(stream);
  if (m == nullptr) return {};
  const bool transpose = std::abs(std::int64_t{m[1]}) > std::abs(std::int64_t{m[0]});
  return {(transpose ? m[1] : m[0]) < 0, (transpose ? m[3] : m[4]) < 0, transpose};
}

Decoder open_decoder(const AVCodecParameters& stream, int threads) {
  check_stated_size(stream);
  const AVCodec* codec = avcodec_find_decoder(stream.codec_id);
  if (codec == nullptr) fail(ErrorKind::input, "FFmpeg has no decoder for {}", avcodec_get_name(stream.codec_id));
  Decoder decoder(allocated(avcodec_alloc_context3(codec)));
  check(avcodec_parameters_to_context(decoder.get(), &stream), ErrorKind::input);
  decoder->max_pixels = static_cast<std::int64_t>(limits::kPixels.value());
  decoder->thread_count = threads;
  check(avcodec_open2(decoder.get(), codec, nullptr), ErrorKind::input);
  return decoder;
}

Image to_bgr(const AVFrame& frame) {
  // swscale writes whole vectors. Given rows with no room for the last one, it overruns them or skips their ends.
  constexpr int kVectorPixels = 32;
  static thread_local Converter converter;
  const Size size = checked_size(frame.width, frame.height);
  Image padded({(size.width + kVectorPixels - 1) / kVectorPixels * kVectorPixels, size.height}, PixelFormat::bgr);
  const std::array<std::uint8_t*, 4> planes{padded.mutable_row(0)};
  const std::array<int, 4> strides{static_cast<int>(padded.row_stride())};
  check(sws_scale(converter.prepare(frame), frame.data, frame.linesize, 0, frame.height, planes.data(), strides.data()),
        ErrorKind::input);
  return padded.size() == size ? padded
                               : Image::view(padded.row(0), size, PixelFormat::bgr, padded.row_stride()).clone();
}

}  // namespace tercel::ffmpeg
