#pragma once

#include <array>
#include <span>
#include <string_view>

#include "cpu/extent.h"

// The inner loops, once for each instruction set. They check nothing: the layers that call them do.

namespace tercel::cpu {

/// A function of one number that a kernel can apply as it stores.
struct Activation {
  enum class Kind : std::uint8_t { none, clamp, leaky, sigmoid, silu, hard_sigmoid, hard_swish, gelu, tanh, mish };

  Kind kind = Kind::none;
  float a = 0;  ///< The lower bound of a clamp. The slope of `leaky` under zero, and of the two hard ones.
  float b = 0;  ///< The upper bound of a clamp. The offset of the two hard ones.
};

/// Rows of consecutive floats.
template <class Float>
struct RowsOf {
  Float* data = nullptr;
  Extent pitch = 0;                ///< Floats from one row to the next.
  const Extent* places = nullptr;  ///< If set, row `r` is number `places[r]` of those at `data`.

  Float* operator[](Extent row) const { return data + (places != nullptr ? places[row] : row) * pitch; }
  RowsOf from_column(Extent column) const { return {data != nullptr ? data + column : nullptr, pitch, places}; }
};
using Rows = RowsOf<float>;
using ConstRows = RowsOf<const float>;

/// A batch of feature maps, which it borrows. A pixel's channels are consecutive, and pixels follow row by row. With a
/// pitch above its channels, it is a part of a wider map.
struct Map {
  float* data = nullptr;
  Extent pictures = 0;
  Extent height = 0;
  Extent width = 0;
  Extent channels = 0;
  Extent pitch = 0;  ///< Floats from one pixel to the next.

  Extent pixels() const { return pictures * height * width; }
  float* at(Extent pixel) const { return data + pixel * pitch; }
  float* at(Extent picture, Extent y, Extent x) const { return at((picture * height + y) * width + x); }
  Map part(Extent first, Extent count) const {
    return {data != nullptr ? data + first : nullptr, pictures, height, width, count, pitch};
  }
  bool has_size_of(const Map& other) const {
    return pictures == other.pictures && height == other.height && width == other.width;
  }
};

/// Each sum is stored as `activation(sum + bias + before) + after`. The three addends may be missing.
struct Finish {
  const float* bias = nullptr;  ///< Padded to whole vectors.
  Activation activation;
  ConstRows before;
  ConstRows after;
};

/// The rows of a product that are summed at once.
inline constexpr Extent kTileRows = 6;

/// `out = finish(left x right)`. Each sum runs along the depth in order, however the work is cut up.
struct Product {
  ConstRows left;
  const Extent* offsets = nullptr;  ///< If set, where each of a left row's elements lies from its start.
  /// Panels of `Kernels::panel` columns, each [depth, columns]. The last is only as many whole vectors wide as it
  /// needs.
  const float* right = nullptr;
  Extent rows = 0;
  Extent depth = 0;
  Extent columns = 0;
  Rows out;
  Finish finish;
};

/// The top left output of a Winograd tile.
struct Tile {
  Extent picture;
  Extent y;
  Extent x;
};

/// A 3 x 3 convolution on tiles of 4 x 4 outputs. Its weights are 36 matrices, and a tile takes 36 products for each
/// pair of channels at stride 1, or 81 at stride 2, where the direct way takes 144.
struct TiledConvolution {
  static constexpr Extent kSide = 4;
  static constexpr Extent kMatrices = 36;
  static constexpr Extent products(Extent stride) { return stride == 1 ? 36 : 81; }

  Map in;
  Map out;
  Extent stride = 1;
  Extent top = 0;  ///< The padding.
  Extent left = 0;
  std::span<const Tile> tiles;
  const float* weights = nullptr;  ///< For each panel, that panel of each matrix.
  Finish finish;                   ///< Its rows are the pixels of `out`.
  float* scratch = nullptr;

  /// `depth` is the input's channels in whole vectors.
  static constexpr Extent scratch_size(Extent stride, Extent tiles, Extent depth, Extent panel) {
    return products(stride) * (tiles * (depth + panel) + 64);
  }
};

/// Some consecutive outputs of a row, each made from a window of pixels that lies inside the input.
struct Windows {
  enum class Kind : std::uint8_t { weighted_sum, sum, maximum };

  Kind kind = Kind::weighted_sum;
  ConstRows in;  ///< The first pixel of each output's window.
  Extent rows = 0;
  Extent columns = 0;
  Extent row_step = 0;  ///< Floats from one of a window's pixels to the next.
  Extent column_step = 0;
  ConstRows weights;          ///< A row for each tap, padded to whole vectors.
  Extent weights_across = 0;  ///< The taps in a row of the weights, of which the window takes `columns`.
  float scale = 1;            ///< Of a plain sum.
  Extent outputs = 0;
  Extent channels = 0;
  Rows out;
  Finish finish;
};

/// `out = a OP b`, row by row. An operand that is not `wide` has one number in each row.
struct Combination {
  enum class Kind : std::uint8_t { add, subtract, multiply, divide };

  Kind kind = Kind::add;
  std::array<ConstRows, 2> operands;
  std::array<bool, 2> is_wide{true, true};
  Extent rows = 0;
  Extent columns = 0;
  Rows out;
};

struct Kernels {
  std::string_view name;
  Extent lanes;  ///< Floats in a vector.
  Extent panel;  ///< Columns of a product that are summed at once.

  void (*multiply)(const Product& product);
  void (*convolve_tiles)(const TiledConvolution& convolution);
  void (*slide)(const Windows& windows);
  void (*combine)(const Combination& combination);
  // `out` may be `in` for these three.
  void (*activate)(Activation activation, ConstRows in, Rows out, Extent rows, Extent columns);
  /// Of `scale` times each row. The scale is positive.
  void (*softmax)(ConstRows in, Rows out, Extent rows, Extent columns, float scale);
  void (*layer_norm)(ConstRows in, Rows out, Extent rows, Extent columns, const float* gain, const float* bias,
                     float epsilon);
  void (*copy)(ConstRows in, Rows out, Extent rows, Extent columns);
  /// `out` has `columns` rows. Neither has `places`.
  void (*transpose)(ConstRows in, Rows out, Extent rows, Extent columns);
  /// Multiplies and adds in registers, as fast as the core can. Gives how many operations on floats that was.
  double (*keep_busy)(Extent rounds);
};

/// For the best instruction set that the CPU has.
const Kernels& best_kernels();

}  // namespace tercel::cpu
