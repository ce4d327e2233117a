#include "media/frame.h"

#include <limits>
#include <numeric>

#include "base/pixels.h"

namespace tercel {

FrameRate divided(FrameRate rate, int stride) {
  const int common = std::gcd(rate.numerator, stride);
  std::int64_t numerator = rate.numerator / common;
  std::int64_t denominator = std::int64_t{rate.denominator} * (stride / common);
  for (; denominator > std::numeric_limits<int>::max(); denominator /= 2) numerator = (numerator + 1) / 2;
  return {static_cast<int>(numerator), static_cast<int>(denominator)};
}

std::function<Image()> converting(std::function<Image()> to_bgr, PixelFormat format) {
  if (format != PixelFormat::gray) return to_bgr;
  return [convert = std::move(to_bgr)] { return to_gray(convert(), Luma::rounded); };
}

}  // namespace tercel
