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
  square_crop,   ///< The largest square is cut from its middle, and then stretched.
  top_left,      ///< Scaled to fit inside, and padded on the right and below.
  shorter_side,  ///< Scaled until its shorter side has the size, with no padding.
  inside,        ///< Scaled to fit inside, upright or turned, and stretched up to a multiple of the stride.
  original,      ///< Left at its own size.
  at_most,       ///< Shrunk if its longer side passes the size, and stretched to the nearest multiple of the stride.
  at_least,      ///< The same, but enlarged if its shorter side is under the size.
  line,          ///< Scaled to the height, and padded on the right to the width if it is narrower.
  short_line,    ///< The same, but squeezed if it is wider.
};

/// Whether the input's size depends on the picture's, other than by padding.
constexpr bool follows_picture(Fit fit) { return fit >= Fit::shorter_side && fit != Fit::short_line; }

/// How boxes get back to the picture.
enum class BoxMapping : std::uint8_t {
  exact,     ///< Through the resize and the padding as they were done, in whole pixels.
  centred,   ///< Through one gain for both axes, and the fractions of padding that it would leave on both sides.
  top_left,  ///< Through that gain alone.
};

/// The details in which training libraries resize and crop differently. The defaults are Ultralytics'.
struct Arithmetic {
  bool crops_round_down = false;         ///< A centre crop's offset, which otherwise rounds to the nearest.
  bool sizes_round_to_nearest = false;   ///< A scaled side, which is otherwise truncated as torchvision does it.
  bool antialiases_bicubic = true;       ///< Bicubic is Pillow's, and not OpenCV's.
  bool has_16_bit_weights = false;       ///< Of an antialiasing filter.
  bool scales_labels_in_double = false;  ///< A map of labels is resized as OpenCV does it, and not as PyTorch does.
  bool size_before_crop_rounds_down = false;
  bool resizes_floats = false;  ///< A bilinear resize is not rounded to bytes.
  BoxMapping box_mapping = BoxMapping::exact;

  friend bool operator==(const Arithmetic&, const Arithmetic&) = default;
};

/// The filters of Pillow's resize.
enum class Filter : std::uint8_t { nearest, box, bilinear, hamming, bicubic, lanczos };

/// How a model's own library resizes, where that is not what Ultralytics does for its task.
struct Resampling {
  /// By default antialiased for `center_crop`, and plain bilinear otherwise.
  std::optional<Interpolation> interpolation;
  Arithmetic arithmetic;
  /// For `center_crop` and `stretch`: the part of each resized side that the crop keeps.
  double crop_fraction = 1;
  /// For `shorter_side`: the picture is made smaller if its longer side would pass this many times the size.
  double longest_ratio = 4;
  /// In place of `interpolation`.
  std::optional<Filter> filter;
  /// In place of `crop_fraction`: the size before the crop. If it is square, `center_crop` gives it to the shorter
  /// side.
  std::optional<Size> before_crop;
};

/// A float element is (byte - mean) / deviation, for each channel of the input, or the first for all bands. A uint8
/// element is the byte.
struct Levels {
  std::array<float, 3> mean{0, 0, 0};
  std::array<float, 3> deviation{255, 255, 255};

  friend bool operator==(const Levels&, const Levels&) = default;
};

enum class TensorLayout : std::uint8_t { nchw, nhwc };

/// How a picture becomes a model's input.
struct Recipe {
  Fit fit = Fit::letterbox;
  Size size{640, 640};
  int stride = 32;
  std::optional<std::uint8_t> pad_value = 114;  ///< A byte; without one, the padding's elements are 0.
  PixelFormat colors = PixelFormat::rgb;        ///< rgb, bgr, gray or bands.
  int bands = 0;                                ///< How many, for those.
  Resampling resampling;
  Levels levels;
  TensorLayout layout = TensorLayout::nchw;
  ElementType type = ElementType::float32;  ///< float32, float16 or uint8.

  int channels() const { return colors == PixelFormat::bands ? bands : channel_count(colors); }

  Shape input_shape(std::int64_t batch, Size canvas) const {
    if (layout == TensorLayout::nhwc) return {batch, canvas.height, canvas.width, channels()};
    return {batch, channels(), canvas.height, canvas.width};
  }
};

/// The transforms that a classifier was saved with. Ultralytics follows them in predict, and never in val.
struct Transforms {
  std::optional<Size> only_at;  ///< At any other imgsz, the usual recipe holds.
  Fit fit = Fit::center_crop;
  Size size;  ///< Of the input that they make, whatever imgsz is.
  Resampling resampling;
  Levels levels;

  bool hold_at(Size imgsz) const { return only_at.value_or(imgsz) == imgsz; }

  /// `usual` is the recipe that the model would have without them.
  Recipe applied_to(Recipe usual) const {
    if (!hold_at(usual.size)) return usual;
    usual.fit = fit;
    usual.size = size;
    usual.stride = Recipe().stride;
    if (resampling.before_crop) usual.pad_value = 0;  // For a crop that is larger than the picture.
    usual.resampling = resampling;
    usual.levels = levels;
    return usual;
  }
};

}  // namespace tercel
