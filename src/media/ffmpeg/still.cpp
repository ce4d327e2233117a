// BMP, PNM, and the first frame of a GIF.

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <limits>

#include "base/error.h"
#include "base/pixels.h"
#include "media/ffmpeg/common.h"

namespace tercel::ffmpeg {
namespace {

AVCodecID codec_for(std::uint8_t first_byte) {
  if (first_byte == 'B') return AV_CODEC_ID_BMP;
  return first_byte == 'G' ? AV_CODEC_ID_GIF : AV_CODEC_ID_PPM;  // The PPM decoder reads PBM and PGM too.
}

/// The masks that say where red, green and blue lie in the pixels of a 16-bit or 32-bit BMP. FFmpeg knows only the
/// usual ones, and widens short channels in a third way, so it gives the pixels as words and the masks are applied
/// here.
class ColorMasks {
 public:
  /// If the file has masks, replaces them with ones that FFmpeg takes.
  static std::optional<ColorMasks> take_from(std::span<std::uint8_t> file) {
    constexpr std::size_t kMasksAt = 54;
    constexpr std::uint32_t kClassicHeaderBytes = 40;
    constexpr std::uint32_t kBitFields = 3;
    if (file.size() < kMasksAt + sizeof(Masks) || file[0] != 'B') return std::nullopt;
    const std::uint32_t header_bytes = word_at(&file[14], 4);
    const int pixel_bytes = file[28] / 8;
    const bool stated = word_at(&file[30], 4) == kBitFields;
    if (header_bytes < kClassicHeaderBytes || (pixel_bytes != 2 && (pixel_bytes != 4 || !stated))) return std::nullopt;

    const Masks usual = pixel_bytes == 2 ? Masks{0x7C00, 0x03E0, 0x001F} : Masks{0xFF0000, 0x00FF00, 0x0000FF};
    ColorMasks found(usual, pixel_bytes, pixel_bytes == 2 && (!stated || header_bytes == kClassicHeaderBytes));
    if (stated) {
      std::memcpy(found.masks_.data(), &file[kMasksAt], sizeof(Masks));
      std::memcpy(&file[kMasksAt], usual.data(), sizeof(Masks));
    }
    return found;
  }

  Image apply(const AVFrame& words) const {
    Image image(checked_size(words.width, words.height), PixelFormat::rgb);
    for (int y = 0; y < words.height; ++y) {
      const std::uint8_t* pixel = words.data[0] + std::ptrdiff_t{y} * words.linesize[0];
      std::uint8_t* out = image.mutable_row(y);
      for (int x = 0; x < words.width; ++x, pixel += pixel_bytes_) {
        for (const std::uint32_t mask : masks_) *out++ = channel(word_at(pixel, pixel_bytes_), mask);
      }
    }
    return image;
  }

 private:
  using Masks = std::array<std::uint32_t, 3>;

  ColorMasks(Masks masks, int pixel_bytes, bool appends_zeros)
      : masks_(masks), pixel_bytes_(pixel_bytes), appends_zeros_(appends_zeros) {}

  static std::uint32_t word_at(const std::uint8_t* bytes, int count) {
    static_assert(std::endian::native == std::endian::little);
    std::uint32_t word = 0;
    std::memcpy(&word, bytes, count);
    return word;
  }

  std::uint8_t channel(std::uint64_t word, std::uint32_t mask) const {
    if (mask == 0) return 0;
    return static_cast<std::uint8_t>(appends_zeros_ ? ((word & mask) << 8U) >> std::bit_width(mask)
                                                    : (word & mask) * 255 / mask);
  }

  Masks masks_;
  int pixel_bytes_;
  bool appends_zeros_;  // As OpenCV widens the 16-bit files that it reads. Others are scaled to 255, as by Pillow.
};

/// The length of the palette that a GIF's byte of flags announces.
std::size_t palette_bytes(unsigned flags) { return (flags & 0x80U) != 0 ? std::size_t{6} << (flags & 7U) : 0; }

}  // namespace

// FFmpeg's parser would miss the frames that state no delay.
int count_frames(std::span<const std::uint8_t> bytes) {
  constexpr std::size_t kHeaderBytes = 13;
  constexpr std::size_t kDescriptorBytes = 10;
  if (codec_for(bytes.front()) != AV_CODEC_ID_GIF || bytes.size() < kHeaderBytes) return 1;
  int frames = 0;
  for (std::size_t at = kHeaderBytes + palette_bytes(bytes[10]); at + kDescriptorBytes < bytes.size(); ++at) {
    const bool is_frame = bytes[at] == ',';
    if (!is_frame && bytes[at] != '!') break;
    frames += is_frame ? 1 : 0;
    at += is_frame ? kDescriptorBytes + palette_bytes(bytes[at + kDescriptorBytes - 1]) + 1 : 2;
    while (at < bytes.size() && bytes[at] != 0) at += 1 + bytes[at];  // Its data comes in pieces, up to an empty one.
  }
  return std::max(frames, 1);
}

Image decode_still(std::span<const std::uint8_t> bytes) {
  if (bytes.size() > std::numeric_limits<int>::max()) fail(ErrorKind::limit, "it is larger than 2 GB");
  const Handle<AVCodecParameters, avcodec_parameters_free> stream(allocated(avcodec_parameters_alloc()));
  stream->codec_type = AVMEDIA_TYPE_VIDEO;
  stream->codec_id = codec_for(bytes.front());
  const Decoder decoder = create_decoder(*stream);
  check(avcodec_open2(decoder.get(), nullptr, nullptr), ErrorKind::input);

  const Packet packet(allocated(av_packet_alloc()));
  check(av_new_packet(packet.get(), static_cast<int>(bytes.size())), ErrorKind::input);  // With the padding it needs.
  std::memcpy(packet->data, bytes.data(), bytes.size());
  const std::optional<ColorMasks> masks = ColorMasks::take_from({packet->data, bytes.size()});
  const Frame frame(allocated(av_frame_alloc()));
  if (avcodec_send_packet(decoder.get(), packet.get()) < 0 || avcodec_receive_frame(decoder.get(), frame.get()) < 0) {
    fail(ErrorKind::input, "it is damaged, cut short, too large, or of a rare variant");
  }

  return masks ? masks->apply(*frame) : to_bgr(*frame);
}

}  // namespace tercel::ffmpeg
