#include <webp/decode.h>
#include <webp/demux.h>

#include <algorithm>
#include <cstring>

#include "base/error.h"
#include "base/handle.h"
#include "base/pixels.h"
#include "media/codec.h"

namespace tercel {
namespace {

Orientation orientation_of(const WebPDemuxer* file) {
  WebPChunkIterator chunk{};
  if (WebPDemuxGetChunk(file, "EXIF", 1, &chunk) == 0) return {};
  const Handle<WebPChunkIterator, WebPDemuxReleaseChunkIterator> release(&chunk);
  return Orientation::from_exif({chunk.chunk.bytes, chunk.chunk.size});
}

class WebpCodec final : public PictureCodec {
 public:
  std::string version() const override {
    const int number = WebPGetDecoderVersion();
    return fmt::format("libwebp {}.{}.{}", number >> 16, (number >> 8) & 0xFF, number & 0xFF);
  }

  int count_pages(std::span<const std::uint8_t> bytes) const override {
    const WebPData data{bytes.data(), bytes.size()};
    const Handle<WebPDemuxer, WebPDemuxDelete> file(WebPDemux(&data));
    return file ? std::max(static_cast<int>(WebPDemuxGetI(file.get(), WEBP_FF_FRAME_COUNT)), 1) : 1;
  }

  StoredPicture decode(std::span<const std::uint8_t> bytes, PixelFormat wanted) const override {
    const WebPData data{bytes.data(), bytes.size()};
    const Handle<WebPDemuxer, WebPDemuxDelete> file(WebPDemux(&data));
    WebPIterator frame{};
    if (!file || WebPDemuxGetFrame(file.get(), 1, &frame) == 0) fail(ErrorKind::input, "it is damaged or cut short");
    const Handle<WebPIterator, WebPDemuxReleaseIterator> release(&frame);

    const bool keeps_alpha = wanted == PixelFormat::bgra && frame.has_alpha != 0;
    const auto decode_into = keeps_alpha ? WebPDecodeBGRAInto : WebPDecodeBGRInto;
    Image image(
        checked_size(WebPDemuxGetI(file.get(), WEBP_FF_CANVAS_WIDTH), WebPDemuxGetI(file.get(), WEBP_FF_CANVAS_HEIGHT)),
        keeps_alpha ? PixelFormat::bgra : PixelFormat::bgr);
    // The first frame of an animation may cover only part of the canvas. The demuxer has checked that it fits.
    const std::ptrdiff_t total = image.row_stride() * image.height();
    if (Size{frame.width, frame.height} != image.size()) std::memset(image.mutable_row(0), 0, total);
    std::uint8_t* start = image.mutable_row(frame.y_offset) + std::ptrdiff_t{image.channels()} * frame.x_offset;
    if (decode_into(frame.fragment.bytes, frame.fragment.size, start, total - (start - image.row(0)),
                    static_cast<int>(image.row_stride())) == nullptr) {
      fail(ErrorKind::input, "its pixels are damaged");
    }
    return {image, orientation_of(file.get())};
  }
};

}  // namespace
}  // namespace tercel

TERCEL_MODULE(tercel::WebpCodec)
