#include "tercel/image.h"

#include <array>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "base/error.h"
#include "base/limits.h"
#include "base/memory.h"
#include "base/pixels.h"

namespace tercel {
namespace {

std::ptrdiff_t row_bytes(Size size, PixelFormat format) { return std::ptrdiff_t{size.width} * channel_count(format); }

void check_array(const std::uint8_t* pixels, Size size, PixelFormat format) {
  if (format == PixelFormat::bands) fail(ErrorKind::argument, "a picture of bands is made with Image::with_bands");
  if (pixels == nullptr || size.empty()) {
    fail(ErrorKind::argument, "a picture needs pixels and a positive size, not {}x{}", size.width, size.height);
  }
  checked_size(size.width, size.height);
}

template <int kChannels>
void gather_pixels(const std::uint8_t* first, Strides strides, Image& target) {
  // Tiles keep a transposed source in the cache.
  constexpr int kTile = 64;
  for (int top = 0; top < target.height(); top += kTile) {
    for (int left = 0; left < target.width(); left += kTile) {
      for (int y = top; y < std::min(top + kTile, target.height()); ++y) {
        std::uint8_t* row = target.mutable_row(y);
        for (int x = left; x < std::min(left + kTile, target.width()); ++x) {
          const std::uint8_t* pixel = first + y * strides.row + x * strides.pixel;
          for (int c = 0; c < kChannels; ++c) row[x * kChannels + c] = pixel[c * strides.channel];
        }
      }
    }
  }
}

}  // namespace

Size checked_size(std::int64_t width, std::int64_t height) {
  if (width <= 0 || height <= 0) fail(ErrorKind::input, "a picture cannot be {}x{}", width, height);
  if (width > static_cast<std::int64_t>(limits::kPixels.value()) / height)
    limits::kPixels.refuse(fmt::format("a picture of {}x{}", width, height));
  return {static_cast<int>(width), static_cast<int>(height)};
}

Image::Image(Size size, PixelFormat format) : Image(size, format, channel_count(format)) {}

Image Image::with_bands(Size size, int bands) {
  if (bands < 1 || bands > limits::kBands)
    fail(ErrorKind::limit, "a picture has from 1 to {} bands, not {}", limits::kBands, bands);
  if (std::cmp_greater(std::int64_t{size.width} * size.height, limits::kPictureBytes.value() / bands))
    limits::kPictureBytes.refuse(fmt::format("a picture with {} bands of {}x{}", bands, size.width, size.height));
  return {size, PixelFormat::bands, bands};
}

Image::Image(Size size, PixelFormat format, int channels)
    : size_(checked_size(size.width, size.height)),
      format_(format),
      channels_(channels),
      row_stride_(std::ptrdiff_t{size.width} * channels) {
  storage_ = allocate_aligned(row_stride_ * size.height);
  pixels_ = storage_.get();
}

Image Image::view(const std::uint8_t* pixels, Size size, PixelFormat format, std::ptrdiff_t row_stride) {
  check_array(pixels, size, format);
  const std::ptrdiff_t needed = row_bytes(size, format);
  if (row_stride != 0 && std::abs(row_stride) < needed) {
    fail(ErrorKind::argument, "the row stride is {} bytes, but a row of {} pixels takes {}", row_stride, size.width,
         needed);
  }
  Image image;
  image.pixels_ = pixels;
  image.size_ = size;
  image.format_ = format;
  image.channels_ = channel_count(format);
  image.row_stride_ = row_stride == 0 ? needed : row_stride;
  return image;
}

Image Image::from_array(const std::uint8_t* first, Size size, PixelFormat format, Strides strides) {
  check_array(first, size, format);
  const int channels = channel_count(format);
  const bool packed = strides.pixel == channels && (strides.channel == 1 || channels == 1);
  if (packed && std::abs(strides.row) >= row_bytes(size, format)) return view(first, size, format, strides.row);

  Image copy(size, format);
  switch (channels) {
    case 1: gather_pixels<1>(first, strides, copy); break;
    case 3: gather_pixels<3>(first, strides, copy); break;
    default: gather_pixels<4>(first, strides, copy); break;
  }
  return copy;
}

std::uint8_t* Image::mutable_row(int y) {
  if (!owns_pixels()) fail(ErrorKind::argument, "borrowed pixels cannot be written to; clone the image first");
  return storage_.get() + y * row_stride_;
}

Image Image::clone() const {
  if (empty()) return {};
  Image copy(size_, format_, channels_);
  for (int y = 0; y < height(); ++y) std::memcpy(copy.mutable_row(y), row(y), copy.row_stride());
  return copy;
}

Image to_gray(const Image& image, Luma luma) {
  if (image.format() == PixelFormat::gray) return image;
  if (image.format() == PixelFormat::bands) return to_gray(copy_as_bgr(image), luma);
  // 0.299, 0.587 and 0.114 in 15 bits, and what is added before the shift.
  const auto [red, green, blue, bias] =
      luma == Luma::rounded ? std::array{9798, 19235, 3735, 1 << 14} : std::array{9797, 19234, 3737, 0};
  const int red_at = channel_offset(image.format(), 0);
  const int blue_at = channel_offset(image.format(), 2);
  const int step = image.channels();

  Image gray(image.size(), PixelFormat::gray);
  for (int y = 0; y < image.height(); ++y) {
    const std::uint8_t* pixel = image.row(y);
    std::uint8_t* row = gray.mutable_row(y);
    for (int x = 0; x < image.width(); ++x, pixel += step) {
      row[x] = static_cast<std::uint8_t>((red * pixel[red_at] + green * pixel[1] + blue * pixel[blue_at] + bias) >> 15);
    }
  }
  return gray;
}

Image band_of(const Image& image, int band) {
  return Image::from_array(image.row(0) + band, image.size(), PixelFormat::gray,
                           {image.row_stride(), image.channels()});
}

Image copy_as_bgr(const Image& image) {
  if (image.format() == PixelFormat::bands) {
    Image copy(image.size(), PixelFormat::bgr);
    gather_pixels<3>(image.row(0), {image.row_stride(), image.channels(), image.channels() < 3 ? 0 : 1}, copy);
    return copy;
  }
  if (image.format() == PixelFormat::bgr) return image.clone();
  const int blue = channel_offset(image.format(), 2);
  const int green = channel_offset(image.format(), 1);
  Image copy(image.size(), PixelFormat::bgr);
  gather_pixels<3>(image.row(0) + blue, {image.row_stride(), image.channels(), green - blue}, copy);
  return copy;
}

}  // namespace tercel
