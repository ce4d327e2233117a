#include <avif/avif.h>

#include <algorithm>

#include "base/error.h"
#include "base/handle.h"
#include "base/pixels.h"
#include "media/codec.h"

namespace tercel {
namespace {

using Decoder = Handle<avifDecoder, avifDecoderDestroy>;

void check(const avifDecoder& decoder, avifResult result) {
  if (result == AVIF_RESULT_OK) return;
  fail(ErrorKind::input, "{}", decoder.diag.error[0] != '\0' ? decoder.diag.error : avifResultToString(result));
}

Decoder parse(std::span<const std::uint8_t> bytes) {
  Decoder decoder(avifDecoderCreate());
  decoder->strictFlags = AVIF_STRICT_DISABLED;  // Common encoders leave out boxes that the standard asks for.
  check(*decoder, avifDecoderSetIOMemory(decoder.get(), bytes.data(), bytes.size()));
  check(*decoder, avifDecoderParse(decoder.get()));
  return decoder;
}

/// From the format's own rotation and mirror, of which an EXIF tag is only a copy.
Orientation orientation_of(const avifImage& image) {
  const bool turns = (image.transformFlags & AVIF_TRANSFORM_IROT) != 0;
  const bool mirrors = (image.transformFlags & AVIF_TRANSFORM_IMIR) != 0;
  const Orientation turned = Orientation().turned(turns ? image.irot.angle : 0);
  const auto [left_with_right] = image.imir;  // Its one field was renamed in libavif 1.0.
  return mirrors ? turned.mirrored(left_with_right != 0) : turned;
}

class AvifCodec final : public PictureCodec {
 public:
  std::string version() const override { return fmt::format("libavif {}", avifVersion()); }

  int count_pages(std::span<const std::uint8_t> bytes) const override { return std::max(parse(bytes)->imageCount, 1); }

  StoredPicture decode(std::span<const std::uint8_t> bytes, PixelFormat /*wanted*/) const override {
    const Decoder decoder = parse(bytes);
    checked_size(decoder->image->width, decoder->image->height);
    check(*decoder, avifDecoderNextImage(decoder.get()));

    // With an alpha channel to write to, libavif leaves the colours as they are.
    const bool has_alpha = decoder->image->alphaPlane != nullptr;
    Image image(checked_size(decoder->image->width, decoder->image->height),
                has_alpha ? PixelFormat::bgra : PixelFormat::bgr);
    avifRGBImage target{};
    avifRGBImageSetDefaults(&target, decoder->image);
    target.format = has_alpha ? AVIF_RGB_FORMAT_BGRA : AVIF_RGB_FORMAT_BGR;
    target.depth = 8;
    target.pixels = image.mutable_row(0);
    target.rowBytes = static_cast<std::uint32_t>(image.row_stride());
    check(*decoder, avifImageYUVToRGB(decoder->image, &target));
    return {image, orientation_of(*decoder->image)};
  }
};

}  // namespace
}  // namespace tercel

TERCEL_MODULE(tercel::AvifCodec)
