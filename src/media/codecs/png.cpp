#include <png.h>

#include <algorithm>
#include <cstring>
#include <vector>

#include "base/pixels.h"
#include "base/text.h"
#include "media/codec.h"
#include "media/codecs/jump.h"
#include "media/picture.h"

namespace tercel {
namespace {

/// libpng's state, reading from memory. It must stay where it is.
struct Reader {
  std::span<const std::uint8_t> rest;
  ErrorJump jump;
  png_structp png;
  png_infop info;

  explicit Reader(std::span<const std::uint8_t> bytes)
      : rest(bytes),
        png(png_create_read_struct(PNG_LIBPNG_VER_STRING, this, on_error, [](png_structp, png_const_charp) {})),
        info(png_create_info_struct(png)) {
    if (info == nullptr) throw std::bad_alloc();
    png_set_read_fn(png, this, read);
  }
  Reader(const Reader&) = delete;
  Reader& operator=(const Reader&) = delete;
  ~Reader() { png_destroy_read_struct(&png, &info, nullptr); }

  Size read_header() {
    jump.guard(ErrorKind::input, [&] { png_read_info(png, info); });
    return checked_size(png_get_image_width(png, info), png_get_image_height(png, info));
  }

  static void on_error(png_structp png, png_const_charp message) {
    static_cast<Reader*>(png_get_error_ptr(png))->jump.escape(message);
  }

  static void read(png_structp png, png_bytep out, std::size_t count) {
    std::span<const std::uint8_t>& rest = static_cast<Reader*>(png_get_io_ptr(png))->rest;
    if (count > rest.size()) png_error(png, "the file is cut short");
    std::memcpy(out, rest.data(), count);
    rest = rest.subspan(count);
  }
};

class PngCodec final : public PictureCodec {
 public:
  std::string version() const override { return fmt::format("libpng {}", png_get_libpng_ver(nullptr)); }

  Size size(std::span<const std::uint8_t> bytes) const override {
    if (as_text(bytes).find("eXIf") != std::string_view::npos) return PictureCodec::size(bytes);  // It may be turned.
    return Reader(bytes).read_header();
  }

  /// In an animation, a control chunk opens each frame that follows the ordinary picture.
  int count_pages(std::span<const std::uint8_t> bytes) const override {
    constexpr std::size_t kSignature = 8;
    constexpr std::size_t kFraming = 12;  // A chunk's length, type and checksum.
    int pages = 0;
    for (std::size_t at = kSignature; at + kFraming <= bytes.size(); at += kFraming + png_get_uint_32(&bytes[at])) {
      const std::string_view type = as_text(bytes.subspan(at + 4, 4));
      if (type == "IEND") break;
      if (type == (pages == 0 ? "IDAT" : "fcTL")) ++pages;
    }
    return std::max(pages, 1);
  }

  /// Blue, green, red and alpha, if it has alpha.
  Image decode_bands(std::span<const std::uint8_t> bytes) const override {
    return decode(bytes, PixelFormat::bands).image;
  }

  StoredPicture decode(std::span<const std::uint8_t> bytes, PixelFormat wanted) const override {
    Reader reader(bytes);
    png_structp png = reader.png;
    png_infop info = reader.info;
    const Size size = reader.read_header();

    const bool has_alpha = (png_get_color_type(png, info) & PNG_COLOR_MASK_ALPHA) != 0;
    if (wanted == PixelFormat::bands && !has_alpha) return {};
    if (wanted == PixelFormat::bgra && !has_alpha && png_get_valid(png, info, PNG_INFO_tRNS) == 0)
      wanted = PixelFormat::bgr;
    Image image = wanted == PixelFormat::bands ? Image::with_bands(size, 4) : Image(size, wanted);
    std::vector<png_bytep> rows(image.height());
    for (int y = 0; y < image.height(); ++y) rows[y] = image.mutable_row(y);
    reader.jump.guard(ErrorKind::input, [&] {
      png_set_expand(png);
      png_set_strip_16(png);
      if (image.channels() < 4) png_set_strip_alpha(png);
      if (wanted == PixelFormat::gray) {
        png_set_rgb_to_gray(png, PNG_ERROR_ACTION_NONE, 0.299, 0.587);
      } else {
        png_set_gray_to_rgb(png);
        png_set_bgr(png);
      }
      png_set_interlace_handling(png);
      png_read_update_info(png, info);
      if (std::cmp_not_equal(png_get_rowbytes(png, info), image.row_stride())) png_error(png, "unexpected row size");
      png_read_image(png, rows.data());
      png_read_end(png, info);  // The orientation may follow the pixels.
    });

    png_bytep exif = nullptr;
    png_uint_32 exif_size = 0;
    png_get_eXIf_1(png, info, &exif_size, &exif);
    return {image, Orientation::from_exif({exif, exif_size})};
  }
};

std::string encode(const void* pixels, Size size, png_uint_32 format, std::ptrdiff_t row_stride) {
  png_image picture{.version = PNG_IMAGE_VERSION,
                    .width = static_cast<png_uint_32>(size.width),
                    .height = static_cast<png_uint_32>(size.height),
                    .format = format,
                    .flags = PNG_IMAGE_FLAG_FAST};
  png_alloc_size_t length = PNG_IMAGE_PNG_SIZE_MAX(picture);
  std::string bytes(length, '\0');
  if (png_image_write_to_memory(&picture, bytes.data(), &length, 0, pixels, static_cast<png_int_32>(row_stride),
                                nullptr) == 0) {
    fail(ErrorKind::output, "libpng could not encode it: {}", static_cast<const char*>(picture.message));
  }
  bytes.resize(length);
  return bytes;
}

}  // namespace

PixelMap<std::uint16_t> decode_png_samples(std::span<const std::uint8_t> bytes) {
  Reader reader(bytes);
  const Size size = reader.read_header();
  const std::size_t channels = png_get_channels(reader.png, reader.info);
  const std::size_t width = png_get_bit_depth(reader.png, reader.info) == 16 ? 2 : 1;  // Of a sample, in bytes.
  std::vector<std::uint8_t> stored(channels * width * size.width * size.height);
  std::vector<png_bytep> rows(size.height);
  for (int y = 0; y < size.height; ++y) rows[y] = &stored[channels * width * size.width * y];
  reader.jump.guard(ErrorKind::input, [&] {
    png_set_packing(reader.png);
    png_read_image(reader.png, rows.data());
  });

  PixelMap<std::uint16_t> map{size};
  for (std::size_t at = 0; at < stored.size(); at += channels * width) {
    if (channels >= 3 && std::memcmp(&stored[at], &stored[at + width], 2 * width) != 0)
      fail(ErrorKind::input, "it has colours, and a map has one number for each pixel");
    map.values.push_back(width == 2 ? stored[at] << 8U | stored[at + 1] : stored[at]);
  }
  return map;
}

std::string encode_png(const Image& image) {
  return encode(image.row(0), image.size(), image.channels() == 1 ? PNG_FORMAT_GRAY : PNG_FORMAT_BGR,
                image.row_stride());
}

std::string encode_png(std::span<const std::uint16_t> samples, Size size) {
  return encode(samples.data(), size, PNG_FORMAT_LINEAR_Y, size.width);
}

const PictureCodec& png_codec() {
  static const PngCodec codec;
  return codec;
}

}  // namespace tercel
