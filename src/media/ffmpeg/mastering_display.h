#pragma once

// The black and white of the display that a video was made on change the meaning of HLG. FFmpeg 5 gives a frame neither
// what the container says of them, nor what H.264 does.

extern "C" {
#include <libavformat/avformat.h>
#include <libavutil/mastering_display_metadata.h>
}

#include <optional>
#include <string_view>

namespace tercel::ffmpeg {

using MasteringDisplay = std::optional<AVMasteringDisplayMetadata>;

MasteringDisplay mastering_display_of(const AVStream& stream);
/// From a NAL unit. As in later releases of FFmpeg, it holds for that packet's frame alone.
MasteringDisplay mastering_display_in_h264(std::string_view unit);

/// Unless the frame has its own.
void attach(const MasteringDisplay& display, AVFrame& frame);

}  // namespace tercel::ffmpeg
