#pragma once

#include "media/ffmpeg/color_map.h"
#include "media/ffmpeg/scaler.h"

namespace tercel::ffmpeg {

/// Takes one field of `ycbcr`, which is YUV422P16 or YUV444P16, through the map and into its rows of `bgr`.
///
/// The last step is that of FFmpeg 8 and later, which reads the map's YCbCr not by BT.601 but by the frame's own matrix
/// and `siting`. That shifts colours by a few levels, and is what a model sees in Ultralytics.
void map_field(const ColorMap& map, const AVFrame& ycbcr, Field field, Siting siting, const AVFrame& bgr);

}  // namespace tercel::ffmpeg
