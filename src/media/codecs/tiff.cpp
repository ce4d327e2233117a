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
    TIFFOpenOptionsSetMaxSingleMemAlloc(options.get(), limits::kPictureBytes);
    TIFFOpenOptionsSetErrorHandlerExtR(options.get(), on_error, this);
    TIFFOpenOptionsSetWarningHandlerExtR(
        options.get(), [](TIFF*, void*, const char*, const char*, va_list) { return 1; }, nullptr);
    return Handle<TIFF, TIFFClose>(TIFFClientOpenExt(
        "TIFF", "rm", this, read, [](thandle_t, void*, tmsize_t) -> tmsize_t { return -1; }, seek,
        [](thandle_t) { return 0; }, [](thandle_t handle) -> toff_t { return of(handle).bytes.size(); }, nullptr,
        nullptr, options.get()));
  }

  [[noreturn]] void refuse() const { fail(ErrorKind::input, "{}", error[0] != '\0' ? error.data() : "it is damaged"); }
};

/// libtiff would round 16-bit samples and darken colours by their alpha. It does both by table.
void keep_high_byte_and_ignore_alpha(TIFFRGBAImage& reader) {
  for (unsigned index = 0; index <= 0xFFFF; ++index) {
    if (reader.Bitdepth16To8 != nullptr) reader.Bitdepth16To8[index] = static_cast<std::uint8_t>(index >> 8U);
    if (reader.UaToAa != nullptr) reader.UaToAa[index] = static_cast<std::uint8_t>(index);  // Alpha is the high byte.
  }
}

class TiffCodec final : public PictureCodec {
 public:
  std::string version() const override {
    const std::string_view first_line = split(TIFFGetVersion(), '\n').front();
    return fmt::format("libtiff {}", split(first_line, ' ').back());
  }

  StoredPicture decode(std::span<const std::uint8_t> bytes, PixelFormat /*wanted*/) const override {
    MemoryFile file{bytes};
    const Handle<TIFF, TIFFClose> tiff = file.open();
    TIFFRGBAImage reader{};
    if (!tiff || TIFFRGBAImageBegin(&reader, tiff.get(), /*stop_on_error=*/1, file.error.data()) == 0) file.refuse();
    const Handle<TIFFRGBAImage, TIFFRGBAImageEnd> release(&reader);
    keep_high_byte_and_ignore_alpha(reader);
    reader.req_orientation = reader.orientation;  // As stored: libtiff can mirror, but not turn.

    static_assert(std::endian::native == std::endian::little, "libtiff packs red into a word's low byte");
    Image image(checked_size(reader.width, reader.height), PixelFormat::rgba);
    auto* raster = reinterpret_cast<std::uint32_t*>(image.mutable_row(0));
    if (TIFFRGBAImageGet(&reader, raster, reader.width, reader.height) == 0) file.refuse();
    return {image, Orientation::from_tag(reader.orientation)};
  }
};

}  // namespace
}  // namespace tercel

TERCEL_MODULE(tercel::TiffCodec)
