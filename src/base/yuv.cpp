#include "tercel/yuv.h"

#include <algorithm>
#include <array>
#include <cstdlib>

#include "base/error.h"

namespace tercel {
namespace {

constexpr int kFractionBits = 20;

constexpr int fixed(double factor) { return static_cast<int>(factor * (1 << kFractionBits)); }

struct Matrix {
  int black;
  int luma;
  int blue_from_u;
  int green_from_u;
  int green_from_v;
  int red_from_v;
};

/// In the order of YuvColors. With three decimals, the first gives OpenCV's bytes.
constexpr auto kMatrices = std::to_array<Matrix>({
    {16, fixed(1.164), fixed(2.018), fixed(-0.391), fixed(-0.813), fixed(1.596)},
    {16, fixed(1.164), fixed(2.112), fixed(-0.213), fixed(-0.533), fixed(1.793)},
    {0, fixed(1), fixed(1.772), fixed(-0.344), fixed(-0.714), fixed(1.402)},
    {0, fixed(1), fixed(1.856), fixed(-0.187), fixed(-0.468), fixed(1.575)},
});

Plane checked(Plane plane, std::string_view name, std::ptrdiff_t row_bytes) {
  if (plane.pixels == nullptr) fail(ErrorKind::argument, "the plane {} has no pixels", name);
  if (plane.row_stride != 0 && std::abs(plane.row_stride) < row_bytes)
    fail(ErrorKind::argument, "the row stride of {} is {} bytes, but a row takes {}", name, plane.row_stride,
         row_bytes);
  return {plane.pixels, plane.row_stride == 0 ? row_bytes : plane.row_stride};
}

std::uint8_t to_byte(int value) { return static_cast<std::uint8_t>(std::clamp(value >> kFractionBits, 0, 255)); }

/// `step` is the distance between the samples of a chroma plane.
Image to_bgr(Plane y, Plane u, Plane v, std::ptrdiff_t step, Size size, YuvColors colors) {
  constexpr int kHalf = 1 << (kFractionBits - 1);
  const Matrix matrix = kMatrices.at(static_cast<std::size_t>(colors));
  Image image(size, PixelFormat::bgr);
  for (int row = 0; row < size.height; ++row) {
    const std::uint8_t* lumas = y.pixels + row * y.row_stride;
    const std::uint8_t* us = u.pixels + row / 2 * u.row_stride;
    const std::uint8_t* vs = v.pixels + row / 2 * v.row_stride;
    std::uint8_t* pixel = image.mutable_row(row);
    for (int x = 0; x < size.width; ++x, pixel += 3) {
      const int luma = std::max(lumas[x] - matrix.black, 0) * matrix.luma + kHalf;
      const int blue = us[x / 2 * step] - 128;
      const int red = vs[x / 2 * step] - 128;
      pixel[0] = to_byte(luma + matrix.blue_from_u * blue);
      pixel[1] = to_byte(luma + matrix.green_from_u * blue + matrix.green_from_v * red);
      pixel[2] = to_byte(luma + matrix.red_from_v * red);
    }
  }
  return image;
}

std::ptrdiff_t chroma_width(Size size) { return (std::ptrdiff_t{size.width} + 1) / 2; }

}  // namespace

Image from_nv12(Plane y, Plane uv, Size size, YuvColors colors) {
  uv = checked(uv, "UV", 2 * chroma_width(size));
  return to_bgr(checked(y, "Y", size.width), uv, {uv.pixels + 1, uv.row_stride}, 2, size, colors);
}

Image from_i420(Plane y, Plane u, Plane v, Size size, YuvColors colors) {
  return to_bgr(checked(y, "Y", size.width), checked(u, "U", chroma_width(size)), checked(v, "V", chroma_width(size)),
                1, size, colors);
}

}  // namespace tercel
