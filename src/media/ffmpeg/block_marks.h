#pragma once

// FFmpeg's H.265 decoder says nothing when a slice is missing or ends early, and leaves that part of the picture as the
// memory was. So each block of a new picture gets a mark, which decoding overwrites.

extern "C" {
#include <libavutil/frame.h>
}

namespace tercel::ffmpeg {

void mark_blocks(AVFrame& picture);
bool has_marked_block(const AVFrame& picture);

/// Whether every mark has become the middle grey with which FFmpeg stands in for a missing reference picture.
bool is_all_gray(const AVFrame& picture);

}  // namespace tercel::ffmpeg
