// A decoded frame to BGR, by its own matrix, range, chroma siting, fields, primaries and transfer curve.

#include <algorithm>
#include <array>
#include <optional>

#include "base/error.h"
#include "base/pixels.h"
#include "media/ffmpeg/common.h"
#include "media/ffmpeg/mapped_field.h"

namespace tercel::ffmpeg {
namespace {

/// With undefined pixels, and room for `spare_rows` more.
Frame blank_frame(const AVFrame& like, int format, int spare_rows = 0) {
  Frame frame(allocated(av_frame_alloc()));
  frame->format = format;
  frame->width = padded(like.width);
  frame->height = like.height + spare_rows;
  if (av_frame_get_buffer(frame.get(), 0) < 0 || av_frame_copy_props(frame.get(), &like) < 0) throw std::bad_alloc();
  frame->width = like.width;
  frame->height = like.height;
  return frame;
}

/// A copy with one more row of chroma, for a second field that would be one short.
Frame with_spare_row(const AVFrame& frame) {
  const int shift = layout_of(frame).log2_chroma_h;
  Frame copy = blank_frame(frame, frame.format, 1 << shift);
  check(av_frame_copy(copy.get(), &frame), ErrorKind::input);
  const std::ptrdiff_t spare = AV_CEIL_RSHIFT(frame.height, shift);
  for (int plane = 1; plane < std::min(av_pix_fmt_count_planes(static_cast<AVPixelFormat>(frame.format)), 3); ++plane) {
    const int stride = copy->linesize[plane];
    std::copy_n(copy->data[plane] + std::max<std::ptrdiff_t>(spare - 2, 0) * stride, stride,
                copy->data[plane] + spare * stride);
  }
  return copy;
}

void convert_plainly(const AVFrame& frame, int fields, const AVFrame& bgr) {
  static thread_local std::array<Scaler, 2> scalers;
  for (int index = 0; index < fields; ++index) scalers[index].convert(frame, {index, fields}, bgr);
}

void convert_through(const ColorMap& map, const AVFrame& frame, int fields, const AVFrame& bgr) {
  static thread_local std::array<Scaler, 2> scalers;
  const bool has_pairs = layout_of(frame).log2_chroma_w > 0 && frame.width % 2 == 0;
  const Frame deep = blank_frame(frame, has_pairs ? AV_PIX_FMT_YUV422P16 : AV_PIX_FMT_YUV444P16);
  if (is_rgb(frame)) {
    deep->colorspace = AVCOL_SPC_BT470BG;
    deep->color_range = AVCOL_RANGE_MPEG;
  }
  for (int index = 0; index < fields; ++index) {
    const Field field{index, fields};
    const Siting siting = siting_of(frame, field);
    scalers[index].convert(frame, field, *deep, siting);
    map_field(map, *deep, field, siting, bgr);
  }
}

}  // namespace

void check_colors(const AVFrame& frame) {
  const AVColorSpace matrix = frame.colorspace;
  if (matrix == AVCOL_SPC_YCGCO || (matrix > AVCOL_SPC_BT2020_NCL && matrix < AVCOL_SPC_NB))
    fail(ErrorKind::input, "its colour matrix, {}, cannot be converted", av_color_space_name(matrix));
  const bool is_logarithmic = frame.color_trc == AVCOL_TRC_LOG || frame.color_trc == AVCOL_TRC_LOG_SQRT;
  if (is_logarithmic && ColorSpace::needing_a_map(frame))
    fail(ErrorKind::input, "its wide gamut cannot be converted, since its transfer curve is logarithmic");
}

Image to_bgr(const AVFrame& frame) {
  const Size size = checked_size(frame.width, frame.height);
  Image image({padded(size.width), size.height}, PixelFormat::bgr);
  const Frame bgr(allocated(av_frame_alloc()));  // It only borrows the image's pixels.
  bgr->format = AV_PIX_FMT_BGR24;
  bgr->data[0] = image.mutable_row(0);
  bgr->linesize[0] = static_cast<int>(image.row_stride());

  // A chroma sample of an interlaced frame belongs to the rows of one field, so each field is converted alone.
  const int fields = is_interlaced(frame) && size.height > 1 ? 2 : 1;
  const int rows = 1 << layout_of(frame).log2_chroma_h;
  const Frame longer = fields == 2 && rows > 1 && size.height % (2 * rows) != 0 ? with_spare_row(frame) : nullptr;
  const AVFrame& source = longer ? *longer : frame;
  if (const std::optional<ColorSpace> space = ColorSpace::needing_a_map(frame)) {
    convert_through(*ColorMap::of(*space), source, fields, *bgr);
  } else {
    convert_plainly(source, fields, *bgr);
  }
  return image.size() == size ? image : Image::view(image.row(0), size, PixelFormat::bgr, image.row_stride()).clone();
}

}  // namespace tercel::ffmpeg
