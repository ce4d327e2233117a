#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "preprocess/kernels.h"
#include "spec/recipe.h"
#include "tercel/image_info.h"

namespace tercel {

/// Gives a window of a resized picture one row at a time, so that the resized picture never exists as a whole.
/// It borrows the picture.
class Resampler {
 public:
  virtual ~Resampler() = default;

  /// Row `y` of the window, as planes (see kernels.h) that last until the next call. Rows are asked for from the top.
  virtual const std::uint8_t* row(int y) = 0;

  static std::size_t pitch(Rect window) { return kernels::padded(window.width); }
  static std::size_t planes(const Image& image) { return image.channels() == 1 ? 1 : 3; }
};

/// Bit for bit OpenCV's INTER_LINEAR on bytes.
std::unique_ptr<Resampler> bilinear_resampler(const Image& image, Size resized, Rect window);

/// All but `nearest` average over the pixels that one covers when it shrinks.
struct AntialiasedFilter {
  Filter shape = Filter::bilinear;
  bool short_weights = false;  ///< Bit for bit PyTorch's resize of bytes, where it is otherwise Pillow's.
};

std::unique_ptr<Resampler> antialiased_resampler(const Image& image, Size resized, Rect window,
                                                 AntialiasedFilter filter);

/// For the filters that only Paddle's recipes ask for: nearest, area, and bicubic without antialiasing.
Image resized_by_opencv(const Image& image, Size size, Interpolation interpolation);

}  // namespace tercel
