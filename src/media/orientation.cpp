#include "media/orientation.h"

#include "base/text.h"

namespace tercel {

Orientation Orientation::from_tag(unsigned tag) {
  return {.mirror_x = tag == 2 || tag == 3 || tag == 7 || tag == 8,
          .mirror_y = tag == 3 || tag == 4 || tag == 6 || tag == 7,
          .transpose = tag >= 5 && tag <= 8};
}

Orientation Orientation::from_exif(std::span<const std::uint8_t> exif) {
  constexpr std::string_view kPrefix("Exif\0\0", 6);
  constexpr unsigned kOrientationTag = 0x0112;
  constexpr unsigned kTypeLong = 4;
  constexpr std::size_t kEntryBytes = 12;  // Tag, type, count and value.
  if (as_text(exif).starts_with(kPrefix)) exif = exif.subspan(kPrefix.size());
  const bool big_endian = as_text(exif).starts_with("MM");
  if (!big_endian && !as_text(exif).starts_with("II")) return {};

  const auto number = [&](std::size_t at, std::size_t bytes) {
    std::uint32_t value = 0;
    if (at + bytes > exif.size()) return value;
    for (std::size_t i = 0; i < bytes; ++i) value = value << 8U | exif[at + (big_endian ? i : bytes - 1 - i)];
    return value;
  };
  const std::size_t directory = number(4, 4);
  for (std::size_t i = 0; i < number(directory, 2); ++i) {
    const std::size_t entry = directory + 2 + i * kEntryBytes;
    if (number(entry, 2) == kOrientationTag)
      return from_tag(number(entry + 8, number(entry + 2, 2) == kTypeLong ? 4 : 2));
  }
  return {};
}

Orientation Orientation::turned(unsigned turns) const {
  Orientation result = *this;
  for (unsigned turn = 0; turn < turns % 4; ++turn) {
    result = result.mirrored(true);
    result.transpose = !result.transpose;
  }
  return result;
}

Orientation Orientation::mirrored(bool left_with_right) const {
  const bool stored_x = left_with_right != transpose;
  return {mirror_x != stored_x, mirror_y == stored_x, transpose};
}

Image upright(const Image& stored, Orientation orientation) {
  if (orientation == Orientation{}) return stored;
  const std::ptrdiff_t right = orientation.mirror_x ? -stored.channels() : stored.channels();
  const std::ptrdiff_t down = orientation.mirror_y ? -stored.row_stride() : stored.row_stride();
  const std::uint8_t* first = stored.row(orientation.mirror_y ? stored.height() - 1 : 0) +
                              (orientation.mirror_x ? (stored.width() - 1) * stored.channels() : 0);
  const Image shown =
      orientation.transpose
          ? Image::from_array(first, {stored.height(), stored.width()}, stored.format(), {.row = right, .pixel = down})
          : Image::from_array(first, stored.size(), stored.format(), {.row = down, .pixel = right});
  return shown.owns_pixels() ? shown : shown.clone();
}

}  // namespace tercel
