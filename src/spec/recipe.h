#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "base/tensor.h"
#include "tercel/image.h"
#include "tercel/image_info.h"

namespace tercel {

/// How a picture is brought to the input's size.
enum class Fit : std::uint8_t {
  letterbox,     ///< Scaled to fit inside, and padded to the full size.
  rect,          ///< Scaled to fit inside, and padded only to a multiple of the stride.
  stretch,       ///< Each axis scaled on its own.
  center_crop,   ///< Scaled with antialiasing to cover, and cut; stretched if the size is not square.
  shorter_side,  ///< Scaled until its shorter side has the size, with no padding.
};

/// How a model's own library resizes, where that is not what Ultralytics does for its task.
struct Resampling {
  /// By default antialiased for `center_crop`, and plain bilinear otherwise. Bicubic is antialiased.
  std::optional<Interpolation> interpolation;
  /// Filter weights of 16 bits, and crops that round down. Otherwise those of Pillow and torchvision.
  bool as_transformers = false;
  /// For `center_crop` and `stretch`: the part of each resized side that the crop keeps.
  double crop_fraction = 1;
  /// For `shorter_side`: the picture is made smaller if its longer side would pass this many times the size.
  double longest_ratio = 4;
};

enum class TensorLayout : std::uint8_t { nchw, nhwc };

/// How a picture becomes a model's input.
struct Recipe {
  Fit fit = Fit::letterbox;
  Size size{640, 640};
  int stride = 32;
  std::uint8_t pad_value = 114;
  PixelFormat colors = PixelFormat::rgb;  ///< rgb, bgr, gray or bands.
  int bands = 0;                          ///< How many, for those.
  Resampling resampling;
  /// A float element is (byte - mean) / deviation, for each of `colors`, or the first for all bands. A uint8 element is
  /// the byte.
  std::array<float, 3> mean{0, 0, 0};
  std::array<float, 3> deviation{255, 255, 255};
  TensorLayout layout = TensorLayout::nchw;
  ElementType type = ElementType::float32;  ///< float32, float16 or uint8.

  int channels() const { return colors == PixelFormat::bands ? bands : channel_count(colors); }

  Shape input_shape(std::int64_t batch, Size canvas) const {
    if (layout == TensorLayout::nhwc) return {batch, canvas.height, canvas.width, channels()};
    return {batch, channels(), canvas.height, canvas.width};
  }
};

}  // namespace tercel
