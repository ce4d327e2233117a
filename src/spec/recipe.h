#pragma once

#include <array>
#include <cstdint>

#include "base/tensor.h"
#include "tercel/image.h"

namespace tercel {

/// How a picture is brought to the input's size.
enum class Fit : std::uint8_t {
  letterbox,    ///< Scaled to fit inside, and padded to the full size.
  rect,         ///< Scaled to fit inside, and padded only to a multiple of the stride.
  stretch,      ///< Each axis scaled on its own.
  center_crop,  ///< Scaled with antialiasing to cover, and cut; stretched if the size is not square.
};

enum class TensorLayout : std::uint8_t { nchw, nhwc };

/// How a picture becomes a model's input.
struct Recipe {
  Fit fit = Fit::letterbox;
  Size size{640, 640};
  int stride = 32;
  std::uint8_t pad_value = 114;
  PixelFormat colors = PixelFormat::rgb;  ///< rgb, bgr or gray.
  /// A float element is (byte - mean) / deviation, for each of `colors`. A uint8 element is the byte.
  std::array<float, 3> mean{0, 0, 0};
  std::array<float, 3> deviation{255, 255, 255};
  TensorLayout layout = TensorLayout::nchw;
  ElementType type = ElementType::float32;  ///< float32, float16 or uint8.

  Shape input_shape(std::int64_t batch, Size canvas) const {
    const int channels = channel_count(colors);
    if (layout == TensorLayout::nhwc) return {batch, canvas.height, canvas.width, channels};
    return {batch, channels, canvas.height, canvas.width};
  }
};

}  // namespace tercel
