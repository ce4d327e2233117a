#include "media/ffmpeg/scaler.h"

extern "C" {
#include <libavutil/opt.h>
}

#include <algorithm>
#include <array>

#include "base/error.h"

namespace tercel::ffmpeg {

Siting siting_of(const AVFrame& frame, Field field) {
  constexpr int kPixel = 256;
  const AVChromaLocation stated = frame.chroma_location;
  // The locations come in pairs of left and centre, for the middle, the top and the bottom.
  const int index =
      std::clamp((stated == AVCHROMA_LOC_UNSPECIFIED ? AVCHROMA_LOC_CENTER : stated) - AVCHROMA_LOC_LEFT, 0, 5);
  const int across = index % 2 * kPixel / 2;
  const int down = std::array{kPixel / 2, 0, kPixel}[index / 2] + field.first_row * kPixel;
  const int columns = 1 << layout_of(frame).log2_chroma_w;  // That share a sample.
  const int rows = 1 << layout_of(frame).log2_chroma_h;
  Siting siting;
  if (columns > 1) siting.across = across * (columns - 1);
  if (rows > 1) siting.down = down * (rows - 1) / field.row_step;
  return siting;
}

int padded(int width) {
  constexpr int kVectorPixels = 32;
  return (width + kVectorPixels - 1) / kVectorPixels * kVectorPixels;
}

void Scaler::convert(const AVFrame& frame, Field field, const AVFrame& target, Siting target_siting) {
  const int rows = field.rows_of(frame);
  const AVColorSpace matrix = is_rgb(frame) || frame.colorspace == AVCOL_SPC_RGB ? AVCOL_SPC_BT470BG : frame.colorspace;
  prepare({{frame.width, rows},
           frame.format,
           target.format,
           siting_of(frame, field),
           target_siting,
           matrix,
           is_rgb(frame) ? AVCOL_RANGE_MPEG : frame.color_range});

  struct Planes {
    std::array<std::uint8_t*, 4> starts;
    std::array<int, 4> strides;
  };
  const auto planes_of = [&](const AVFrame& whole) {
    Planes planes{{whole.data[0], whole.data[1]}};  // The second may be a palette.
    for (int plane = 0; plane < av_pix_fmt_count_planes(static_cast<AVPixelFormat>(whole.format)); ++plane) {
      planes.starts[plane] = field.row(whole, plane, 0);
      planes.strides[plane] = field.row_step * whole.linesize[plane];
    }
    return planes;
  };
  const Planes from = planes_of(frame);
  const Planes to = planes_of(target);
  check(
      sws_scale(context_.get(), from.starts.data(), from.strides.data(), 0, rows, to.starts.data(), to.strides.data()),
      ErrorKind::input);
}

void Scaler::prepare(const Settings& wanted) {
  if (wanted == prepared_for_) return;
  prepared_for_.reset();
  context_.reset(allocated(sws_alloc_context()));
  const auto set = [&](const char* option, std::optional<int> value) {
    if (value) av_opt_set_int(context_.get(), option, *value, 0);
  };
  for (const char* width : {"srcw", "dstw"}) set(width, wanted.size.width);
  for (const char* height : {"srch", "dsth"}) set(height, wanted.size.height);
  set("src_format", wanted.from_format);
  set("dst_format", wanted.to_format);
  set("src_h_chr_pos", wanted.from_siting.across);
  set("src_v_chr_pos", wanted.from_siting.down);
  set("dst_h_chr_pos", wanted.to_siting.across);
  set("dst_v_chr_pos", wanted.to_siting.down);
  for (const char* range : {"src_range", "dst_range"}) set(range, wanted.range == AVCOL_RANGE_JPEG ? 1 : 0);
  set("sws_flags", SWS_BICUBIC);
  if (sws_init_context(context_.get(), nullptr, nullptr) < 0) {
    fail(ErrorKind::input, "its pixel format, {}, cannot be converted",
         av_get_pix_fmt_name(static_cast<AVPixelFormat>(wanted.from_format)));
  }

  constexpr int kUnchanged = 1 << 16;  // Of contrast and saturation.
  const int* matrix = sws_getCoefficients(wanted.matrix);
  std::int64_t range = 0;  // swscale knows that of grey and of JPEG's pixel formats to be full.
  av_opt_get_int(context_.get(), "src_range", 0, &range);
  sws_setColorspaceDetails(context_.get(), matrix, range, matrix, range, 0, kUnchanged, kUnchanged);
  prepared_for_ = wanted;
}

}  // namespace tercel::ffmpeg
