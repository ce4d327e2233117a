#pragma once

#include <cstdint>
#include <span>

#include "tercel/image.h"

namespace tercel {

/// What to do to stored pixels to show them upright. The mirrors come first.
struct Orientation {
  bool mirror_x = false;
  bool mirror_y = false;
  bool transpose = false;

  /// From the number in EXIF's and TIFF's tag. Anything but 2 to 8 means upright.
  static Orientation from_tag(unsigned tag);
  /// From an EXIF block, with or without its "Exif" prefix. A damaged one means upright.
  static Orientation from_exif(std::span<const std::uint8_t> exif);

  /// This, and then quarter turns anticlockwise.
  Orientation turned(unsigned turns) const;
  /// This, and then a mirror that swaps left with right, or top with bottom.
  Orientation mirrored(bool left_with_right) const;

  Size of(Size stored) const { return transpose ? Size{stored.height, stored.width} : stored; }

  friend bool operator==(const Orientation&, const Orientation&) = default;
};

Image upright(const Image& stored, Orientation orientation);

}  // namespace tercel
