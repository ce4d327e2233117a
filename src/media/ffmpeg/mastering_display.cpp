#include "media/ffmpeg/mastering_display.h"

extern "C" {
#include <libavutil/intreadwrite.h>
}

#include <string>
#include <string_view>

#include "media/ffmpeg/common.h"

namespace tercel::ffmpeg {
namespace {

using namespace std::string_view_literals;

/// Without the bytes that keep a unit from holding a start code.
std::string unescaped(std::string_view unit) {
  std::string bytes(unit);
  for (std::size_t at = 0; (at = bytes.find("\0\0\3"sv, at)) != std::string::npos; at += 2) bytes.erase(at + 2, 1);
  return bytes;
}

}  // namespace

MasteringDisplay mastering_display_of(const AVStream& stream) {
  const std::uint8_t* data = side_data_of(stream, AV_PKT_DATA_MASTERING_DISPLAY_METADATA);
  if (data == nullptr) return std::nullopt;
  return *reinterpret_cast<const AVMasteringDisplayMetadata*>(data);
}

// Encoders give the message a unit of its own.
MasteringDisplay mastering_display_in_h264(std::string_view unit) {
  constexpr std::string_view kHeader = "\x06\x89\x18";  // An SEI unit, whose message has type 137 and 24 bytes.
  constexpr std::size_t kMessageBytes = 24;
  constexpr int kPerCandela = 10'000;
  if (!unit.starts_with(kHeader)) return std::nullopt;
  const std::string message = unescaped(unit.substr(kHeader.size(), 2 * kMessageBytes));
  if (message.size() < kMessageBytes) return std::nullopt;
  return AVMasteringDisplayMetadata{.min_luminance = {static_cast<int>(AV_RB32(&message[20])), kPerCandela},
                                    .max_luminance = {static_cast<int>(AV_RB32(&message[16])), kPerCandela},
                                    .has_luminance = 1};
}

void attach(const MasteringDisplay& display, AVFrame& frame) {
  if (display && av_frame_get_side_data(&frame, AV_FRAME_DATA_MASTERING_DISPLAY_METADATA) == nullptr)
    *allocated(av_mastering_display_metadata_create_side_data(&frame)) = *display;
}

}  // namespace tercel::ffmpeg
