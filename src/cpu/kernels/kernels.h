#pragma once

#include <array>
#include <span>
#include <string_view>

#include <type_traits>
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

/// How bytes, called codes, stand for floats: each for `(code - zero) * step`.
struct Coding {
  float step = 1;
  std::uint8_t zero = 0;

  friend bool operator==(const Coding&, const Coding&) = default;
};

inline constexpr Extent kCodes = 256;
/// A code for each code.
using CodeTable = std::array<std::uint8_t, kCodes>;

/// Rows of consecutive floats. Where a kernel says so, they may be codes.
template <class Float>
struct RowsOf {
  using Code = std::conditional_t<std::is_const_v<Float>, const std::uint8_t, std::uint8_t>;

  Float* data = nullptr;
  Extent pitch = 0;                ///< Elements from one row to the next.
  const Extent* places = nullptr;  ///< If set, row `r` is number `places[r]` of those at the start.
  Code* codes = nullptr;           ///< In place of `data`.
  Coding coding;

  bool exist() const { return data != nullptr || codes != nullptr; }
  Extent offset_of(Extent row) const { return (places != nullptr ? places[row] : row) * pitch; }
  Float* operator[](Extent row) const { return data + offset_of(row); }
  RowsOf from_column(Extent column) const {
    return {data != nullptr ? data + column : nullptr, pitch, places, codes != nullptr ? codes + column : nullptr,
            coding};
  }
  operator RowsOf<const float>() const  // NOLINT(google-explicit-constructor): as a pointer gains const.
    requires(!std::is_const_v<Float>)
  {
    return {data, pitch, places, codes, coding};
  }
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
  Extent pitch = 0;               ///< Elements from one pixel to the next.
  std::uint8_t* codes = nullptr;  ///< In place of `data`, for a layer that says that it takes them.
  Coding coding;

  bool exists() const { return data != nullptr || codes != nullptr; }
  Extent pixels() const { return pictures * height * width; }
  float* at(Extent pixel) const { return data + pixel * pitch; }
  float* at(Extent picture, Extent y, Extent x) const { return at((picture * height + y) * width + x); }
  /// Its pixels from this one on, or those at these places.
  Rows rows(Extent first = 0) const { return rows_at(nullptr).from_column(first * pitch); }
  Rows rows_at(const Extent* places) const { return {data, pitch, places, codes, coding}; }
  Map part(Extent first, Extent count) const {
    const Rows start = rows().from_column(first);
    return {start.data, pictures, height, width, count, pitch, start.codes, coding};
  }
  bool has_size_of(const Map& other) const {
    return pictures == other.pictures && height == other.height && width == other.width;
  }
};

/// Each sum is stored as `activation(sum + bias + before) + after`. The three addends may be missing. The last two, and
/// the rows that it goes to, may be codes.
struct Finish {
  const float* bias = nullptr;  ///< Padded to whole vectors.
  Activation activation;
  ConstRows before;
  ConstRows after;
};

/// Sums that wait in the first cache to be finished. They have their bias, and a whole vector can be read at each.
struct Sums {
  float* data;
  Extent pitch;
  Extent first_row;  ///< Among the rows that they go to.
  Extent rows;
  Extent first_column;
  Extent columns;
};

/// The rows of a product that are summed at once.
inline constexpr Extent kTileRows = 6;
/// With one vector across it takes more, or each sum would wait for its last step.
constexpr Extent rows_of_tile(Extent vectors) { return vectors == 1 ? 8 : kTileRows; }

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
  /// Where stride 1 interpolates. These leave half the rounding error of the usual 1 and 2, and their powers are exact.
  static constexpr float kNearPoint = 0.75F;
  static constexpr float kFarPoint = 1.5F;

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
  void (*finish)(const Sums& sums, const Finish& finish, const Rows& out);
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
  /// A copy in which either side may be codes.
  void (*convert)(ConstRows in, Rows out, Extent rows, Extent columns);
  /// `out` has `columns` rows. Neither has `places`.
  void (*transpose)(ConstRows in, Rows out, Extent rows, Extent columns);
  /// Multiplies and adds in registers, as fast as the core can. Gives how many operations on floats that was.
  double (*keep_busy)(Extent rounds);
};

/// For the best instruction set that the CPU has.
const Kernels& best_kernels();

}  // namespace tercel::cpu
