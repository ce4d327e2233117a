#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "media/ffmpeg/common.h"

namespace tercel::ffmpeg {

/// Looks into the units of which a packet of H.264 or H.265 is made.
class NalUnits {
 public:
  /// Nothing for another codec.
  static std::optional<NalUnits> of(const AVCodecParameters& stream);

  /// Each with its header. The views point into the packet.
  std::vector<std::string_view> split(const AVPacket& packet) const;

  /// Whether it is a slice with a hole of zeros, as a broken download or disk leaves. The standards allow only two
  /// zeros in a row, but FFmpeg decodes whatever comes.
  bool has_hole(std::string_view unit) const;

 private:
  NalUnits(bool is_h264, std::size_t length_bytes) : is_h264_(is_h264), length_bytes_(length_bytes) {}

  bool is_h264_;
  std::size_t length_bytes_;  // Before each unit. 0 where start codes part them.
};

}  // namespace tercel::ffmpeg
