#include "media/picture.h"

#include <algorithm>
#include <array>
#include <cctype>

#include "base/error.h"
#include "base/pixels.h"
#include "base/text.h"
#include "media/video.h"

namespace tercel {
namespace {

using namespace std::string_view_literals;

bool starts_with_any(std::string_view head, std::initializer_list<std::string_view> signatures) {
  return std::ranges::any_of(signatures, [&](std::string_view signature) { return head.starts_with(signature); });
}

bool has_at(std::string_view head, std::size_t offset, std::string_view text) {
  return head.size() >= offset && head.substr(offset).starts_with(text);
}

/// Whether the file opens with an ISO media type box that lists one of these brands.
bool has_brand(std::string_view head, std::initializer_list<std::string_view> brands) {
  if (!has_at(head, 4, "ftyp")) return false;
  const std::string_view box = head.substr(0, static_cast<unsigned char>(head[3]));
  for (std::size_t at = 8; at < box.size(); at += 4) {
    if (starts_with_any(box.substr(at), brands)) return true;
  }
  return false;
}

bool is_pnm(std::string_view head) {
  return head.size() > 2 && head[0] == 'P' && head[1] >= '1' && head[1] <= '6' &&
         std::isspace(static_cast<unsigned char>(head[2])) != 0;
}

template <const ModuleName& kModule>
const PictureCodec& from_module() {
  return load_module<PictureCodec>(kModule);
}

constexpr ModuleName kAvif{"avif", "libavif"};
constexpr ModuleName kHeic{"heic", "libheif"};
constexpr ModuleName kJpeg2000{"jpeg2000", "OpenJPEG"};
constexpr ModuleName kTiff{"tiff", "libtiff"};
constexpr ModuleName kWebp{"webp", "libwebp"};

// AVIF comes before HEIC, since it also lists HEIC's general brands.
constexpr auto kFormats = std::to_array<PictureFormat>({
    {"JPEG", [](auto head) { return head.starts_with("\xFF\xD8\xFF"); }, jpeg_codec},
    {"PNG", [](auto head) { return head.starts_with("\x89PNG"); }, png_codec},
    {"WebP", [](auto head) { return head.starts_with("RIFF") && has_at(head, 8, "WEBP"); }, from_module<kWebp>},
    {"TIFF", [](auto head) { return starts_with_any(head, {"II*\0"sv, "MM\0*"sv, "II+\0"sv, "MM\0+"sv}); },
     from_module<kTiff>},
    {"JPEG 2000", [](auto head) { return has_at(head, 4, "jP  ") || head.starts_with("\xFF\x4F\xFF\x51"); },
     from_module<kJpeg2000>},
    {"AVIF", [](auto head) { return has_brand(head, {"avif", "avis"}); }, from_module<kAvif>},
    {"HEIC", [](auto head) { return has_brand(head, {"heic", "heix", "mif1"}); }, from_module<kHeic>},
    {"BMP", [](auto head) { return head.starts_with("BM"); }, from_module<kFfmpegModule>},
    {"PNM", is_pnm, from_module<kFfmpegModule>},
    {"GIF", [](auto head) { return head.starts_with("GIF8"); }, from_module<kFfmpegModule>},
});

const PictureFormat* format_of(std::span<const std::uint8_t> bytes) {
  if (bytes.empty()) fail(ErrorKind::input, "it is empty");
  const PictureFormat* kind = find_picture_format(bytes);
  if (kind == nullptr) fail(ErrorKind::input, "this is not a picture in a format that Tercel reads");
  return kind;
}

std::string unreadable(const PictureFormat& kind) { return fmt::format("this {} cannot be read", kind.name); }

Image upright_as(PixelFormat format, StoredPicture picture) {
  auto& [image, orientation] = picture;
  if (format == PixelFormat::bgra) format = image.channels() == 4 ? image.format() : PixelFormat::bgr;
  if (image.format() != format)
    image = format == PixelFormat::gray ? to_gray(image, Luma::rounded) : copy_as_bgr(image);
  return upright(image, orientation);
}

}  // namespace

std::span<const PictureFormat> picture_formats() { return kFormats; }

const PictureFormat* find_picture_format(std::span<const std::uint8_t> bytes) {
  const std::string_view head = as_text(bytes).substr(0, kSignatureBytes);
  const auto* found = std::ranges::find_if(kFormats, [&](const PictureFormat& each) { return each.recognises(head); });
  return found == kFormats.end() ? nullptr : found;
}

Size picture_size(std::span<const std::uint8_t> bytes) {
  const PictureFormat* kind = format_of(bytes);
  return concerning(unreadable(*kind), ErrorKind::input, [&] { return kind->codec().size(bytes); });
}

Image decode_picture(std::span<const std::uint8_t> bytes, PixelFormat format) {
  const PictureFormat* kind = format_of(bytes);
  const std::string subject = unreadable(*kind);
  if (format == PixelFormat::bands) {
    Image bands = concerning(subject, ErrorKind::input, [&] { return kind->codec().decode_bands(bytes); });
    if (bands.empty())
      fail(ErrorKind::input, "the model is multispectral, and this {} has only grey or colour", kind->name);
    return bands;
  }
  return upright_as(format, concerning(subject, ErrorKind::input, [&] { return kind->codec().decode(bytes, format); }));
}

Pages pages_of(std::span<const std::uint8_t> bytes) {
  const PictureFormat* kind = format_of(bytes);
  return concerning(unreadable(*kind), ErrorKind::input,
                    [&] { return Pages{kind->codec().count_pages(bytes), kind->codec().decodes_pages()}; });
}

Image decode_page(std::span<const std::uint8_t> bytes, PixelFormat format, int page) {
  const PictureFormat* kind = format_of(bytes);
  return upright_as(format, concerning(fmt::format("page {} of {}", page + 1, unreadable(*kind)), ErrorKind::input,
                                       [&] { return kind->codec().decode_page(bytes, format, page); }));
}

bool is_moving_picture(std::span<const std::uint8_t> bytes) {
  const PictureFormat* kind = find_picture_format(bytes);
  return kind != nullptr && (kind->name == "GIF" || (kind->name == "JPEG" && kind->codec().count_pages(bytes) > 1));
}

}  // namespace tercel
