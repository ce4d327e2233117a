#include <tiffio.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdio>
#include <cstring>

#include "base/error.h"
#include "base/handle.h"
#include "base/limits.h"
#include "base/pixels.h"
#include "base/text.h"
#include "media/codec.h"

namespace tercel {
namespace {

/// What libtiff takes for a file.
struct MemoryFile {
  std::span<const std::uint8_t> bytes;
  toff_t position = 0;
  std::array<char, 1024> error{};  // The size that TIFFRGBAImageBegin writes to.

  static MemoryFile& of(void* handle) { return *static_cast<MemoryFile*>(handle); }

  static tmsize_t read(thandle_t handle, void* out, tmsize_t wanted) {
    MemoryFile& file = of(handle);
    const auto rest = file.bytes.subspan(std::min<toff_t>(file.position, file.bytes.size()));
    const tmsize_t count = std::min(wanted, std::ssize(rest));
    std::memcpy(out, rest.data(), count);
    file.position += count;
    return count;
  }

  static toff_t seek(thandle_t handle, toff_t offset, int whence) {
    MemoryFile& file = of(handle);
    if (whence != SEEK_SET) offset += whence == SEEK_CUR ? file.position : file.bytes.size();
    return file.position = offset;
  }

  /// Keeps the first, which is the cause of those that follow.
  static int on_error(TIFF* /*tiff*/, void* handle, const char* /*module*/, const char* format, va_list arguments) {
    auto& error = of(handle).error;
    if (error[0] == '\0') std::vsnprintf(error.data(), error.size(), format, arguments);
    return 1;
  }

  Handle<TIFF, TIFFClose> open() {
    const Handle<TIFFOpenOptions, TIFFOpenOptionsFree> options(TIFFOpenOptionsAlloc());
    TIFFOpenOptionsSetMaxSingleMemAlloc(options.get(), static_cast<tmsize_t>(limits::kPictureBytes.value()));
    TIFFOpenOptionsSetErrorHandlerExtR(options.get(), on_error, this);
    TIFFOpenOptionsSetWarningHandlerExtR(
        options.get(), [](TIFF*, void*, const char*, const char*, va_list) { return 1; }, nullptr);
    // JBIG's decoder is under the GPL, so a wheel does not have it, and no reader in Python does.
    [[maybe_unused]] static const TIFFCodec* const refusal =
        TIFFRegisterCODEC(COMPRESSION_JBIG, "JBIG", [](TIFF* /*tiff*/, int /*scheme*/) { return 0; });
    Handle<TIFF, TIFFClose> tiff(TIFFClientOpenExt(
        "TIFF", "rm", this, read, [](thandle_t, void*, tmsize_t) -> tmsize_t { return -1; }, seek,
        [](thandle_t) { return 0; }, [](thandle_t handle) -> toff_t { return of(handle).bytes.size(); }, nullptr,
        nullptr, options.get()));
    if (!tiff) refuse();
    return tiff;
  }

  [[noreturn]] void refuse() const { fail(ErrorKind::input, "{}", error[0] != '\0' ? error.data() : "it is damaged"); }
};

// NOLINTBEGIN(readability-non-const-parameter): libtiff sets the signature.
/// In place of libtiff's own, which loses its place in a tile that reaches past the picture, and drops 16-bit alpha.
void put_gray(TIFFRGBAImage* reader, std::uint32_t* to, std::uint32_t /*x*/, std::uint32_t /*y*/, std::uint32_t width,
              std::uint32_t height, std::int32_t from_gap, std::int32_t to_gap, unsigned char* from) {
  const std::ptrdiff_t sample_bytes = reader->bitspersample / 8;
  const std::ptrdiff_t pixel_bytes = sample_bytes * reader->samplesperpixel;
  const bool has_alpha = reader->alpha != 0 && reader->samplesperpixel == 2;
  for (std::uint32_t row = 0; row < height; ++row, from += from_gap * pixel_bytes, to += to_gap) {
    for (std::uint32_t column = 0; column < width; ++column, from += pixel_bytes) {
      const std::uint32_t alpha = has_alpha ? from[pixel_bytes - 1] : 0xFF;
      *to++ = (*reader->BWmap[from[sample_bytes - 1]] & 0xFFFFFFU) | alpha << 24U;
    }
  }
}
// NOLINTEND(readability-non-const-parameter)

/// Ultralytics sees libtiff's pixels, which are darkened by their alpha, except that a colour model gets the high bytes
/// of 16-bit RGB as they are. libtiff rounds and darkens by table.
void adjust(TIFFRGBAImage& reader, PixelFormat wanted) {
  const bool is_as_stored =
      wanted == PixelFormat::bgra ||
      (wanted != PixelFormat::gray && reader.photometric == PHOTOMETRIC_RGB && reader.bitspersample == 16);
  for (unsigned index = 0; is_as_stored && index <= 0xFFFF; ++index) {
    if (reader.Bitdepth16To8 != nullptr) reader.Bitdepth16To8[index] = static_cast<std::uint8_t>(index >> 8U);
    if (reader.UaToAa != nullptr) reader.UaToAa[index] = static_cast<std::uint8_t>(index);  // Alpha is the high byte.
  }
  const bool is_gray = reader.photometric == PHOTOMETRIC_MINISBLACK || reader.photometric == PHOTOMETRIC_MINISWHITE;
  if (is_gray && reader.isContig != 0 && reader.bitspersample >= 8) reader.put.contig = put_gray;
}

/// Whether the current directory is more than a thumbnail, a level of a pyramid or a mask.
bool is_page(TIFF* tiff) {
  std::uint32_t kind = 0;
  std::uint16_t photometric = 0;
  TIFFGetField(tiff, TIFFTAG_SUBFILETYPE, &kind);
  TIFFGetField(tiff, TIFFTAG_PHOTOMETRIC, &photometric);
  return (kind & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK)) == 0 && photometric != PHOTOMETRIC_MASK;
}

/// The current one.
StoredPicture decode_directory(TIFF* tiff, MemoryFile& file, PixelFormat wanted) {
  TIFFRGBAImage reader{};
  if (TIFFRGBAImageBegin(&reader, tiff, /*stop_on_error=*/1, file.error.data()) == 0) file.refuse();
  const Handle<TIFFRGBAImage, TIFFRGBAImageEnd> release(&reader);
  adjust(reader, wanted);
  reader.req_orientation = reader.orientation;  // As stored: libtiff can mirror, but not turn.

  static_assert(std::endian::native == std::endian::little, "libtiff packs red into a word's low byte");
  Image image(checked_size(reader.width, reader.height), PixelFormat::rgba);
  auto* raster = reinterpret_cast<std::uint32_t*>(image.mutable_row(0));
  if (TIFFRGBAImageGet(&reader, raster, reader.width, reader.height) == 0) file.refuse();
  return {image, Orientation::from_tag(reader.orientation)};
}

/// One page's samples, when they are taken as they are stored.
class Page {
 public:
  explicit Page(TIFF* tiff)
      : tiff_(tiff),
        size_(checked_size(field<std::uint32_t>(TIFFTAG_IMAGEWIDTH), field<std::uint32_t>(TIFFTAG_IMAGELENGTH))) {
    const auto bits = field<std::uint16_t>(TIFFTAG_BITSPERSAMPLE);
    if ((bits != 8 && bits != 16) || field<std::uint16_t>(TIFFTAG_SAMPLEFORMAT) != SAMPLEFORMAT_UINT) {
      fail(ErrorKind::input, "its bands are not unsigned integers of 8 or 16 bits");
    }
  }

  Size size() const { return size_; }
  int samples() const { return field<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL); }

  bool has_straight_alpha_in_8_bits() const {
    std::uint16_t count = 0;
    const std::uint16_t* kinds = nullptr;
    TIFFGetFieldDefaulted(tiff_, TIFFTAG_EXTRASAMPLES, &count, &kinds);
    return count == 1 && kinds[0] == EXTRASAMPLE_UNASSALPHA && field<std::uint16_t>(TIFFTAG_BITSPERSAMPLE) == 8;
  }

  /// Into the bands from `first` on. False if it is damaged.
  bool read(Image& image, int first) const {
    const bool is_tiled = TIFFIsTiled(tiff_) != 0;
    const bool is_planar = field<std::uint16_t>(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE;
    const std::int64_t width = is_tiled ? field<std::uint32_t>(TIFFTAG_TILEWIDTH) : size_.width;
    const std::int64_t height = is_tiled
                                    ? field<std::uint32_t>(TIFFTAG_TILELENGTH)
                                    : std::min<std::int64_t>(field<std::uint32_t>(TIFFTAG_ROWSPERSTRIP), size_.height);
    const std::int64_t sample_bytes = field<std::uint16_t>(TIFFTAG_BITSPERSAMPLE) / 8;
    const int together = is_planar ? 1 : samples();
    Image block = Image::with_bands(checked_size(width * sample_bytes, height), together);

    for (int plane = 0; plane < samples(); plane += together) {
      for (std::int64_t top = 0; top < size_.height; top += height) {
        for (std::int64_t left = 0; left < size_.width; left += width) {
          const Rect part{static_cast<int>(left), static_cast<int>(top),
                          static_cast<int>(std::min(width, size_.width - left)),
                          static_cast<int>(std::min(height, size_.height - top))};
          const tmsize_t wanted = block.row_stride() * part.height;
          const tmsize_t got =
              is_tiled ? TIFFReadEncodedTile(tiff_, TIFFComputeTile(tiff_, left, top, 0, plane), block.mutable_row(0),
                                             wanted)
                       : TIFFReadEncodedStrip(tiff_, TIFFComputeStrip(tiff_, top, plane), block.mutable_row(0), wanted);
          if (got != wanted) return false;
          copy_high_bytes(block, sample_bytes, part, image, first + plane);
        }
      }
    }
    return true;
  }

 private:
  template <class T>
  T field(std::uint32_t tag) const {
    T value = 0;
    TIFFGetFieldDefaulted(tiff_, tag, &value);
    return value;
  }

  static void copy_high_bytes(const Image& block, std::int64_t sample_bytes, Rect part, Image& image, int first) {
    for (int y = 0; y < part.height; ++y) {
      const std::uint8_t* from = block.row(y) + sample_bytes - 1;
      std::uint8_t* to = image.mutable_row(part.y + y) + std::ptrdiff_t{part.x} * image.channels() + first;
      for (int x = 0; x < part.width; ++x, to += image.channels()) {
        for (int band = 0; band < block.channels(); ++band, from += sample_bytes) to[band] = *from;
      }
    }
  }

  TIFF* tiff_;
  Size size_;
};

/// OpenCV gives four samples as blue, green, red and alpha, and may darken the colours by it. So they were in training.
void arrange_as_opencv(Image& image, bool darkens) {
  for (int y = 0; y < image.height(); ++y) {
    std::uint8_t* pixel = image.mutable_row(y);
    for (int x = 0; x < image.width(); ++x, pixel += 4) {
      std::swap(pixel[0], pixel[2]);
      for (int color = 0; darkens && color < 3; ++color) pixel[color] = (pixel[color] * pixel[3] + 127) / 255;
    }
  }
}

class TiffCodec final : public PictureCodec {
 public:
  std::string version() const override {
    const std::string_view first_line = split(TIFFGetVersion(), '\n').front();
    return fmt::format("libtiff {}", split(first_line, ' ').back());
  }

  StoredPicture decode(std::span<const std::uint8_t> bytes, PixelFormat wanted) const override {
    MemoryFile file{bytes};
    return decode_directory(file.open().get(), file, wanted);
  }

  int count_pages(std::span<const std::uint8_t> bytes) const override {
    MemoryFile file{bytes};
    const Handle<TIFF, TIFFClose> tiff = file.open();
    int pages = is_page(tiff.get()) ? 1 : 0;
    while (TIFFLastDirectory(tiff.get()) == 0) {
      if (TIFFReadDirectory(tiff.get()) == 0) return pages + 1;
      if (is_page(tiff.get())) ++pages;
    }
    return std::max(pages, 1);
  }

  bool decodes_pages() const override { return true; }

  StoredPicture decode_page(std::span<const std::uint8_t> bytes, PixelFormat wanted, int page) const override {
    MemoryFile file{bytes};
    const Handle<TIFF, TIFFClose> tiff = file.open();
    for (int before = 0; !is_page(tiff.get()) || before++ < page;) {
      if (TIFFLastDirectory(tiff.get()) != 0) {
        if (page == 0) return decode(bytes, wanted);  // It has only a preview, as a DNG does.
        fail(ErrorKind::input, "there is no such page");
      }
      if (TIFFReadDirectory(tiff.get()) == 0) file.refuse();
    }
    return decode_directory(tiff.get(), file, wanted);
  }

  /// The samples of its first page, or a band for each grey page of the first one's size.
  Image decode_bands(std::span<const std::uint8_t> bytes) const override {
    MemoryFile file{bytes};
    const Handle<TIFF, TIFFClose> tiff = file.open();
    const Page first(tiff.get());
    const int samples = first.samples();
    int pages = 1;
    while (samples == 1 && pages <= limits::kBands && TIFFReadDirectory(tiff.get()) != 0 &&
           Page(tiff.get()).size() == first.size())
      ++pages;

    Image image = Image::with_bands(first.size(), pages * samples);
    for (int index = 0; index < pages; ++index) {
      if (TIFFSetDirectory(tiff.get(), index) == 0) file.refuse();
      const Page page(tiff.get());
      if (page.samples() != samples || page.size() != image.size())
        fail(ErrorKind::input, "its pages differ in their channels");
      if (!page.read(image, index)) file.refuse();
    }
    if (samples == 4) arrange_as_opencv(image, first.has_straight_alpha_in_8_bits());
    return image;
  }
};

}  // namespace
}  // namespace tercel

TERCEL_MODULE(tercel::TiffCodec)
