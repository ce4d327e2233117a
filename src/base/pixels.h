#pragma once

#include <cstdint>

#include "tercel/image.h"

namespace tercel {

/// The size that a file's header states, once it is known to be positive and within the limit.
Size checked_size(std::int64_t width, std::int64_t height);

/// Where red (0), green (1) or blue (2) lies within a pixel.
constexpr int channel_offset(PixelFormat format, int color) {
  if (format == PixelFormat::gray) return 0;
  return format == PixelFormat::bgr || format == PixelFormat::bgra ? 2 - color : color;
}

/// The two ways in which OpenCV's readers compute grey. They differ by one level at most.
enum class Luma : std::uint8_t { rounded, as_libpng };

/// A grey picture is returned as it is.
Image to_gray(const Image& image, Luma luma);

/// One channel, as a grey picture that may borrow from `image`.
Image band_of(const Image& image, int band);

/// Always a new picture, which can be drawn on. Of bands it takes the first three, or else the first.
Image copy_as_bgr(const Image& image);

}  // namespace tercel
