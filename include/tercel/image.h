#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "tercel/api.h"
#include "tercel/size.h"

namespace tercel {

/// The channels of a pixel, in memory order, one byte each. Prediction ignores alpha. `bands` are any number of
/// channels, which a multispectral model takes as they are.
enum class PixelFormat : std::uint8_t { gray, bgr, rgb, bgra, rgba, bands };

/// Of `bands`, the fewest: only an Image knows how many it has.
constexpr int channel_count(PixelFormat format) {
  if (format == PixelFormat::gray || format == PixelFormat::bands) return 1;
  return format == PixelFormat::bgr || format == PixelFormat::rgb ? 3 : 4;
}

/// Distances in bytes between neighbours in an array. Any of them may be negative.
struct Strides {
  std::ptrdiff_t row = 0;
  std::ptrdiff_t pixel = 0;
  std::ptrdiff_t channel = 1;
};

/// An 8-bit picture in host memory. Copies share their pixels; `clone` makes new ones.
class TERCEL_API Image {
 public:
  Image() = default;

  /// Allocates a picture with no gap between its rows. The pixels start undefined.
  Image(Size size, PixelFormat format);

  /// The same, with PixelFormat::bands.
  static Image with_bands(Size size, int bands);

  /// Borrows the caller's pixels, which must outlive the Image and its copies. `row_stride` is in bytes, and 0 means
  /// that rows follow each other with no gap.
  static Image view(const std::uint8_t* pixels, Size size, PixelFormat format, std::ptrdiff_t row_stride = 0);

  /// As `view`, for any array: planar, transposed, mirrored. Copies only if a row's bytes are not consecutive.
  static Image from_array(const std::uint8_t* first, Size size, PixelFormat format, Strides strides);

  Size size() const { return size_; }
  int width() const { return size_.width; }
  int height() const { return size_.height; }
  int channels() const { return channels_; }
  PixelFormat format() const { return format_; }
  std::ptrdiff_t row_stride() const { return row_stride_; }
  bool empty() const { return pixels_ == nullptr; }
  bool owns_pixels() const { return storage_ != nullptr; }

  const std::uint8_t* row(int y) const { return pixels_ + y * row_stride_; }

  /// Throws for borrowed pixels, which Tercel never writes to.
  std::uint8_t* mutable_row(int y);

  Image clone() const;

 private:
  Image(Size size, PixelFormat format, int channels);

  std::shared_ptr<std::uint8_t> storage_;
  const std::uint8_t* pixels_ = nullptr;
  Size size_;
  PixelFormat format_ = PixelFormat::bgr;
  int channels_ = 3;
  std::ptrdiff_t row_stride_ = 0;
};

}  // namespace tercel
