#include "media/ffmpeg/nal_units.h"

#include <algorithm>
#include <array>

#include "base/text.h"

namespace tercel::ffmpeg {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view kStartCode = "\0\0\1"sv;

}  // namespace

std::optional<NalUnits> NalUnits::of(const AVCodecParameters& stream) {
  const bool is_h264 = stream.codec_id == AV_CODEC_ID_H264;
  if (!is_h264 && stream.codec_id != AV_CODEC_ID_HEVC) return std::nullopt;
  const int length_at = is_h264 ? 4 : 21;  // In the configuration record of ISO/IEC 14496-15, whose version is 1.
  const bool has_record = stream.extradata_size > length_at && stream.extradata[0] == 1;
  return NalUnits(is_h264, has_record ? stream.extradata[length_at] % 4 + 1 : 0);
}

std::vector<std::string_view> NalUnits::split(const AVPacket& packet) const {
  std::string_view rest = as_text({packet.data, static_cast<std::size_t>(packet.size)});
  std::vector<std::string_view> units;
  while (rest.size() > length_bytes_) {
    std::size_t length = 0;
    if (length_bytes_ == 0) {
      const std::size_t start = rest.find(kStartCode);
      if (start == std::string_view::npos) break;
      rest.remove_prefix(start + kStartCode.size());
      length = std::min(rest.find(kStartCode), rest.size());
    } else {
      for (const unsigned char byte : rest.substr(0, length_bytes_)) length = length * 256 + byte;
      rest.remove_prefix(length_bytes_);
      if (length > rest.size()) break;
    }
    if (length > 0) units.push_back(rest.substr(0, length));
    rest.remove_prefix(length);
  }
  return units;
}

bool NalUnits::has_hole(std::string_view unit) const {
  constexpr std::array<char, 32> kHole{};  // Longer than any run in the notes that some cameras put after a slice.
  const unsigned header = static_cast<unsigned char>(unit.front());
  const bool is_slice = is_h264_ ? header % 32 == 1 || header % 32 == 5 : header / 2 < 32;
  const std::string_view unpadded = unit.substr(0, unit.find_last_not_of('\0') + 1);
  return is_slice && unpadded.find(std::string_view(kHole.data(), kHole.size())) != std::string_view::npos;
}

}  // namespace tercel::ffmpeg
