#include <png.h>

#include <cstring>
#include <vector>

#include "base/pixels.h"
#include "media/codec.h"
#include "media/codecs/jump.h"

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

  StoredPicture decode(std::span<const std::uint8_t> bytes, PixelFormat wanted) const override {
    Reader reader(bytes);
    png_structp png = reader.png;
    png_infop info = reader.info;
    reader.jump.guard(ErrorKind::input, [&] { png_read_info(png, info); });

    Image image(checked_size(png_get_image_width(png, info), png_get_image_height(png, info)), wanted);
    std::vector<png_bytep> rows(image.height());
    for (int y = 0; y < image.height(); ++y) rows[y] = image.mutable_row(y);
    reader.jump.guard(ErrorKind::input, [&] {
      png_set_expand(png);
      png_set_strip_16(png);
      png_set_strip_alpha(png);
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

}  // namespace

const PictureCodec& png_codec() {
  static const PngCodec codec;
  return codec;
}

}  // namespace tercel
