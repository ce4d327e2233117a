#pragma once

#include <algorithm>
#include <array>
#include <cstring>

#include "cpu/kernels/dots.h"

// A DotKernels' `sum` on Intel's AMX tiles, each of which is 16 rows of 16 words.

namespace tercel::cpu {

inline constexpr Extent kTileSide = 16;

/// `Unit` has the instructions, so that tests can stand in for them: it sets up eight tiles while it lives, and has
/// `load<T>(words, pitch)`, `store<T>(words, pitch)`, `multiply<T, Left, Right>()`, and the type `Total` of a sum.
template <class Unit>
class TiledDots {
 public:
  static void sum(const Dots& job) {
    TiledDots tiled(job);
    for (Extent first = 0; first < job.rows; first += kRows) {
      tiled.gather(first);
      Extent column = 0;
      for (; column + 2 * kTileSide <= job.width; column += 2 * kTileSide) tiled.sum_columns<2>(first, column);
      if (column < job.width) tiled.sum_columns<1>(first, column);
    }
  }

 private:
  static constexpr Extent kRows = 2 * kTileSide;
  // The tiles. Four hold sums: of the upper and the lower rows, each for two vectors of columns.
  enum : std::uint8_t { upper_sums = 0, lower_sums = 2, upper_left = 4, lower_left = 5, right = 6 };

  explicit TiledDots(const Dots& job)
      : job_(job), depth_(round_up(std::ssize(job.offsets), kTileSide)), left_(kRows * depth_) {}

  /// A tile's rows must be evenly spaced, and windows are not.
  void gather(Extent first) {
    for (Extent row = 0; row < kRows; ++row) {
      const Word* start = job_.left + job_.starts[first + row];
      for (Extent word = 0; word < std::ssize(job_.offsets); word += job_.run)
        std::memcpy(&left_[row * depth_ + word], start + job_.offsets[word], job_.run * sizeof(Word));
    }
  }

  template <int kVectors>
  void sum_columns(Extent first, Extent column) {
    const auto for_each_vector = [](auto visit) {
      visit(std::integral_constant<int, 0>());
      if constexpr (kVectors == 2) visit(std::integral_constant<int, 1>());
    };
    for_each_vector([&](auto v) {
      unit_.template load<upper_sums + v()>(job_.origins + column + v() * kTileSide, 0);
      unit_.template load<lower_sums + v()>(job_.origins + column + v() * kTileSide, 0);
    });
    for (Extent word = 0; word < depth_; word += kTileSide) {
      unit_.template load<upper_left>(&left_[word], depth_);
      unit_.template load<lower_left>(&left_[kTileSide * depth_ + word], depth_);
      for_each_vector([&](auto v) {
        unit_.template load<right + v()>(job_.right + word * job_.width + column + v() * kTileSide, job_.width);
        unit_.template multiply<upper_sums + v(), upper_left, right + v()>();
        unit_.template multiply<lower_sums + v(), lower_left, right + v()>();
      });
    }
    for_each_vector([&](auto v) {
      alignas(64) std::array<typename Unit::Total, kRows * kTileSide> totals;
      unit_.template store<upper_sums + v()>(totals.data(), kTileSide);
      unit_.template store<lower_sums + v()>(&totals[kTileSide * kTileSide], kTileSide);
      scale(totals.data(), first, column + v() * kTileSide);
    });
  }

  void scale(const Unit::Total* totals, Extent first, Extent column) const {
    for (Extent row = 0; row < kRows; ++row, totals += kTileSide) {
      float* __restrict to = job_.sums + (first + row) * job_.width + column;
      for (Extent i = 0; i < kTileSide; ++i)
        to[i] = static_cast<float>(totals[i]) * job_.scales[column + i] + job_.bias[column + i];
    }
  }

  const Dots job_;
  const Extent depth_;  // In whole tiles.
  std::vector<Word> left_;
  Unit unit_;
};

}  // namespace tercel::cpu
