#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "base/tensor.h"

namespace tercel {

/// What a head's last nodes compute for one anchor, as a list of steps on numbers. Each step's result has its index.
struct Decoder {
  using Slot = std::uint32_t;

  struct Step {
    enum class Kind : std::uint8_t {
      source,
      constant,
      add,
      subtract,
      multiply,
      divide,
      maximum,
      exp,
      sigmoid,
      sine,
      cosine
    };

    Kind kind;
    Slot a = 0;  ///< For a source, which one.
    Slot b = 0;
    float value = 0;
  };

  std::vector<Step> steps;
  std::vector<Slot> rows;  ///< Of the output.

  /// Writes a source's value for each anchor from `first` on.
  using ReadSource = std::function<void(std::size_t source, std::size_t first, std::span<float> values)>;

  /// [rows, anchors].
  Tensor run(std::size_t anchors, const ReadSource& read) const;
};

}  // namespace tercel
