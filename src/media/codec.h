#pragma once

#include <cstdint>
#include <span>

#include "base/error.h"
#include "base/module.h"
#include "media/orientation.h"
#include "tercel/image.h"

namespace tercel {

/// A picture as its file stores it, in 8 bits.
struct StoredPicture {
  Image image;
  Orientation orientation;
};

/// Decodes one format, from any thread. Of several pictures in a file it gives the first. It checks the size against
/// the limit before it allocates, and throws the cause of a failure.
class PictureCodec : public Module {
 public:
  /// `wanted` is bgr, bgra or gray. It is a hint: the caller converts any other format.
  virtual StoredPicture decode(std::span<const std::uint8_t> bytes, PixelFormat wanted) const = 0;

  /// Upright. A codec that can tell without decoding does.
  virtual Size size(std::span<const std::uint8_t> bytes) const {
    const auto [image, orientation] = decode(bytes, PixelFormat::gray);
    return orientation.of(image.size());
  }

  /// The pictures that the file holds in their own right, without decoding them. At least 1.
  virtual int count_pages(std::span<const std::uint8_t> /*bytes*/) const { return 1; }

  /// Whether it has a `decode_page` of its own.
  virtual bool decodes_pages() const { return false; }

  /// As `decode`, for one of those that `count_pages` counts, from 0.
  virtual StoredPicture decode_page(std::span<const std::uint8_t> bytes, PixelFormat wanted, int page) const {
    if (page != 0) fail(ErrorKind::input, "only its first picture can be decoded");
    return decode(bytes, wanted);
  }

  /// All of its channels, in the order in which OpenCV gives them. Empty for a format that has only grey and colour.
  virtual Image decode_bands(std::span<const std::uint8_t> /*bytes*/) const { return {}; }
};

const PictureCodec& jpeg_codec();
const PictureCodec& png_codec();

}  // namespace tercel
