#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "base/error.h"
#include "media/codec.h"
#include "tercel/result.h"

namespace tercel {

struct PictureFormat {
  std::string_view name;
  bool (*recognises)(std::string_view head);
  const PictureCodec& (*codec)();
};

std::span<const PictureFormat> picture_formats();

/// Enough of a file's start to tell its format.
inline constexpr std::size_t kSignatureBytes = 64;

/// Null if the bytes start no picture.
const PictureFormat* find_picture_format(std::span<const std::uint8_t> bytes);

/// The upright picture as `format`, which is bgr or gray; or its bands, as they are stored. Deeper samples keep their
/// high byte. Alpha is dropped, unless `format` is bgra: that gives bgra or rgba if there is alpha, and otherwise bgr.
Image decode_picture(std::span<const std::uint8_t> bytes, PixelFormat format);

/// The pictures that a file holds in their own right: a TIFF's pages, the frames of an animation or of Motion JPEG, or
/// a HEIC's top-level images. Thumbnails, reduced copies, masks, depth and gain maps, and an MPO's other views are
/// none.
struct Pages {
  int count = 1;
  bool are_decodable = false;  ///< Whether `decode_page` gives those after the first, as it does for a TIFF.
};

/// Decodes nothing. A page that a damaged TIFF breaks off at is counted, and is an error to decode.
Pages pages_of(std::span<const std::uint8_t> bytes);

/// As `decode_picture`, for a page from 0. `format` is not bands.
Image decode_page(std::span<const std::uint8_t> bytes, PixelFormat format, int page);

/// Whether these bytes, which may be only the start of a file, are a video that starts as a picture does: a GIF, or raw
/// Motion JPEG.
bool is_moving_picture(std::span<const std::uint8_t> bytes);

/// Upright. For a JPEG or a PNG it reads only the header.
Size picture_size(std::span<const std::uint8_t> bytes);

/// The numbers that a PNG stores: grey levels of any depth, or indices into its palette.
PixelMap<std::uint16_t> decode_png_samples(std::span<const std::uint8_t> bytes);

inline constexpr Range<int> kQualities{1, 100};

struct JpegQuality {
  int quality = 95;
  bool full_chroma = false;  ///< 4:4:4, in place of 4:2:0.
};

/// `image` is bgr or gray.
std::string encode_jpeg(const Image& image, JpegQuality quality = {});
std::string encode_png(const Image& image);
/// Grey, with 16 bits.
std::string encode_png(std::span<const std::uint16_t> samples, Size size);

}  // namespace tercel
