#pragma once

#include <optional>

#include "media/ffmpeg/common.h"

extern "C" {
#include <libavutil/pixdesc.h>
#include <libswscale/swscale.h>
}

namespace tercel::ffmpeg {

inline const AVPixFmtDescriptor& layout_of(const AVFrame& frame) {
  return *av_pix_fmt_desc_get(static_cast<AVPixelFormat>(frame.format));
}

inline bool is_rgb(const AVFrame& frame) {
  return (layout_of(frame).flags & (AV_PIX_FMT_FLAG_RGB | AV_PIX_FMT_FLAG_PAL)) != 0;
}

/// The rows of a frame that were taken at one time: all of them, or every other one.
struct Field {
  int first_row = 0;
  int row_step = 1;

  int rows_of(const AVFrame& frame) const { return (frame.height - first_row + row_step - 1) / row_step; }
  std::uint8_t* row(const AVFrame& frame, int plane, int index) const {
    return frame.data[plane] + std::ptrdiff_t{first_row + index * row_step} * frame.linesize[plane];
  }
};

/// Where the first chroma sample lies, in 256ths of a pixel from the first luma sample. Nothing along an axis on which
/// each pixel has its own.
struct Siting {
  std::optional<int> across;
  std::optional<int> down;

  friend bool operator==(const Siting&, const Siting&) = default;
};

Siting siting_of(const AVFrame& frame, Field field);

/// swscale writes whole vectors. Given rows with no room for the last one, it overruns them or skips their ends.
int padded(int width);

/// Changes a frame's pixel format, by its own matrix, range and siting. It is set up again only when those change.
class Scaler {
 public:
  /// Writes one field into its rows of `target`, which has the same size and padded rows. YCbCr keeps its matrix and
  /// range, and RGB gets those of BT.601.
  void convert(const AVFrame& frame, Field field, const AVFrame& target, Siting target_siting = {});

 private:
  struct Settings {
    Size size;
    int from_format = AV_PIX_FMT_NONE;
    int to_format = AV_PIX_FMT_NONE;
    Siting from_siting;
    Siting to_siting;
    AVColorSpace matrix = AVCOL_SPC_UNSPECIFIED;
    AVColorRange range = AVCOL_RANGE_UNSPECIFIED;

    friend bool operator==(const Settings&, const Settings&) = default;
  };

  void prepare(const Settings& wanted);

  Handle<SwsContext, sws_freeContext> context_;
  std::optional<Settings> prepared_for_;
};

}  // namespace tercel::ffmpeg
