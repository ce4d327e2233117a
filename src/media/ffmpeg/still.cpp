// BMP, PNM, and the first frame of a GIF.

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

/// OpenCV widens 5 and 6 bits by appending zeros, where swscale repeats the high bits.
void clear_repeated_bits(Image& image, int green_bits) {
  for (int y = 0; y < image.height(); ++y) {
    std::uint8_t* row = image.mutable_row(y);
    for (int i = 0; i < 3 * image.width(); ++i) row[i] &= 0xFF00U >> (i % 3 == 1 ? green_bits : 5);
  }
}

}  // namespace

Image decode_still(std::span<const std::uint8_t> bytes) {
  if (bytes.size() > std::numeric_limits<int>::max()) fail(ErrorKind::limit, "it is larger than 2 GB");
  const Handle<AVCodecParameters, avcodec_parameters_free> stream(allocated(avcodec_parameters_alloc()));
  stream->codec_type = AVMEDIA_TYPE_VIDEO;
  stream->codec_id = codec_for(bytes.front());
  const Decoder decoder = open_decoder(*stream, 1);

  const Packet packet(allocated(av_packet_alloc()));
  check(av_new_packet(packet.get(), static_cast<int>(bytes.size())), ErrorKind::input);  // With the padding it needs.
  std::memcpy(packet->data, bytes.data(), bytes.size());
  const Frame frame(allocated(av_frame_alloc()));
  if (avcodec_send_packet(decoder.get(), packet.get()) < 0 || avcodec_receive_frame(decoder.get(), frame.get()) < 0) {
    fail(ErrorKind::input, "it is damaged, cut short, too large, or of a rare variant");
  }

  Image image = to_bgr(*frame);
  if (frame->format == AV_PIX_FMT_RGB555) clear_repeated_bits(image, 5);
  if (frame->format == AV_PIX_FMT_RGB565) clear_repeated_bits(image, 6);
  return image;
}

}  // namespace tercel::ffmpeg
