#pragma once

#include <cstdint>
#include <span>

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

  /// All of its channels, in the order in which OpenCV gives them. Empty for a format that has only grey and colour.
  virtual Image decode_bands(std::span<const std::uint8_t> /*bytes*/) const { return {}; }
};

const PictureCodec& jpeg_codec();
const PictureCodec& png_codec();

}  // namespace tercel
