#pragma once

#include <array>

#include "cpu/ops/operands.h"

namespace tercel::cpu {

/// How a window slides along one axis of a map.
struct Slide {
  Extent taps = 1;
  Extent stride = 1;
  Extent dilation = 1;
  Extent before = 0;  ///< The padding.
  Extent after = 0;
  Extent outputs = 0;  ///< Known once the input's size is.

  Extent reach() const { return (taps - 1) * dilation + 1; }
  /// The inputs under this many neighbouring outputs, with the padding.
  Extent span_of(Extent count) const { return (count - 1) * stride + reach(); }
  /// The input under a tap of this output's window. It may lie in the padding.
  Extent input_at(Extent output, Extent tap) const { return output * stride - before + tap * dilation; }
  /// The first tap that is not before `place`, for this output.
  Extent first_tap_from(Extent place, Extent output) const {
    return std::min(taps, divide_up(std::max<Extent>(place - input_at(output, 0), 0), dilation));
  }
};

/// Down the rows, and along the columns.
using Slides = std::array<Slide, 2>;

/// The attributes that convolutions and pools share, checked.
class Window {
 public:
  Window() = default;
  /// `kernel` is the height and the width.
  Window(const Node& node, const Shape& kernel);

  /// As far as they do not depend on the input's size. The padding does if it is not `is_fixed`.
  const Slides& slides() const { return slides_; }
  bool is_fixed() const { return padding_ == Padding::stated; }
  bool is_transposed() const { return is_transposed_; }
  /// Whether each output is the input at its own place.
  bool is_pointwise() const;

  /// Adds to a fixed padding.
  void pad(std::size_t axis, Extent before, Extent after);

  /// Throws if the input is too small. If it is transposed, `input_at` leads from an input to an output.
  Slides over(Extent height, Extent width) const;

 private:
  enum class Padding : std::uint8_t { stated, same_upper, same_lower };

  Slide fitted(std::size_t axis, Extent size) const;
  Slide fitted_transposed(std::size_t axis, Extent size) const;

  Slides slides_;
  Padding padding_ = Padding::stated;
  bool rounds_up_ = false;
  bool is_transposed_ = false;
  Index output_padding_;
  Index output_size_;
};

/// What an average pool divides by along one axis, at this output.
Extent taps_counted(const Slide& slide, Extent output, Extent size, bool counts_padding);

}  // namespace tercel::cpu
