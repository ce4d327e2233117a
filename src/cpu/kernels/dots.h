#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "cpu/kernels/kernels.h"

// Products in 8 and 16 bits, once for each instruction that makes them. Like the other kernels, they check nothing.

namespace tercel::cpu {

/// Consecutive numbers along a product's depth, as an instruction takes them into one sum.
using Word = std::uint32_t;

/// What a word of a product's left side holds. One of its right side holds as many weights, which are signed.
enum class WordFormat : std::uint8_t {
  unsigned_bytes,  ///< Four codes.
  signed_bytes,    ///< Four codes, each less 128.
  shorts,          ///< Two codes, in 16 bits each.
  bfloats,         ///< Two floats, in bfloat16.
};

constexpr Extent numbers_in_word(WordFormat format) {
  return format == WordFormat::unsigned_bytes || format == WordFormat::signed_bytes ? 4 : 2;
}

/// `sums = (origins + left x right) * scales + bias`, for one panel. Sums of integers are exact.
struct Dots {
  /// Every kernel's tiles make up this many rows.
  static constexpr Extent kRowMultiple = 96;

  const Word* left = nullptr;
  const Extent* starts = nullptr;   ///< Of each row. It and `sums` have room for a last whole tile.
  std::span<const Extent> offsets;  ///< Where each of a row's words lies from its start.
  Extent run = 1;                   ///< The offsets come in runs of this many consecutive ones.
  const Word* right = nullptr;  ///< [depth, width], with rows of zeros up to a multiple of `DotKernels::depth_unit`.
  Extent rows = 0;
  Extent width = 0;                       ///< Whole vectors, and at most a panel.
  const std::int32_t* origins = nullptr;  ///< For each column, as are the next two. Zeros for floats.
  const float* scales = nullptr;
  const float* bias = nullptr;
  /// Memory that the next task will read, and how much of it to ask for with each word of a tile. It need not exist.
  std::uintptr_t ahead = 0;
  Extent ahead_step = 0;
  float* sums = nullptr;  ///< [rows, width].
};

struct DotKernels {
  std::string_view name;
  WordFormat format;
  Extent lanes;  ///< Words in a vector.
  Extent panel;
  Extent speed;  ///< Multiply-adds in the time of one in float32.
  void (*sum)(const Dots& dots);
  /// For `bfloats`: rounds rows of floats to the nearest. Each takes `pitch` words, and an odd one ends in a zero.
  void (*shorten)(ConstRows in, Word* out, Extent pitch, Extent rows, Extent columns) = nullptr;
  Extent depth_unit = 1;
  bool uses_tiles = false;  ///< Intel's AMX.

  bool takes_codes() const { return format != WordFormat::bfloats; }
  std::string_view precision() const { return takes_codes() ? "int8" : "bf16"; }
};

/// Those that this CPU runs, the fastest first. At least one takes codes, and each for floats is faster than float32.
std::span<const DotKernels> dot_kernels();

/// The fastest that take codes, or floats. Null if there are none.
const DotKernels* best_dot_kernels(bool takes_codes, bool may_use_tiles);

}  // namespace tercel::cpu
