#include "media/background.h"

#include "base/pixels.h"

namespace tercel {
namespace {

constexpr int kFull = 255;
constexpr std::ptrdiff_t kPixelBytes = 4;
constexpr std::ptrdiff_t kAlphaAt = 3;

bool shows_dark(const Image& image) {
  const Image gray = to_gray(image, Luma::rounded);
  std::int64_t above_middle = 0;
  for (int y = 0; y < image.height(); ++y) {
    for (int x = 0; x < image.width(); ++x)
      above_middle += std::int64_t{2 * gray.row(y)[x] - kFull} * image.row(y)[x * kPixelBytes + kAlphaAt];
  }
  return above_middle <= 0;
}

}  // namespace

Image on_contrasting_background(const Image& image) {
  if (image.format() != PixelFormat::bgra && image.format() != PixelFormat::rgba) return image;
  const int background = shows_dark(image) ? kFull : 0;
  Image blended = copy_as_bgr(image);
  for (int y = 0; y < image.height(); ++y) {
    std::uint8_t* level = blended.mutable_row(y);
    for (int x = 0; x < image.width(); ++x) {
      const int alpha = image.row(y)[x * kPixelBytes + kAlphaAt];
      for (int color = 0; color < 3; ++color, ++level)
        *level = static_cast<std::uint8_t>((*level * alpha + background * (kFull - alpha) + kFull / 2) / kFull);
    }
  }
  return blended;
}

}  // namespace tercel
