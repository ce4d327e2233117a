#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "cuda/kernels/team.h"
#include "tercel/size.h"

namespace tercel::cuda {

/// Two bytes of the picture, as offsets along one axis, and their weights in 2048.
struct Pair {
  std::array<std::uint32_t, 2> offsets;
  std::array<std::int32_t, 2> weights;
};

/// The bits of an element for each byte, and last for the padding.
using LevelTable = std::array<std::uint32_t, 257>;

/// Resizes, pads and normalises a picture, with an output pixel for each step.
struct Letterbox {
  static constexpr const char* kName = "tercel_letterbox";

  const std::uint8_t* pixels;
  const Pair* columns;  ///< For each of `shown`.
  const Pair* rows;
  const LevelTable* levels;  ///< For each channel.
  Rect shown;
  Size canvas;
  std::uint32_t channels;
  std::array<std::uint32_t, 3> sources;  ///< Where each channel lies within a pixel.
  std::uint32_t pixel_step;              ///< In elements of the target.
  std::uint32_t channel_step;
  std::uint32_t element_bytes;
  void* target;

  /// OpenCV's two passes, with the bits that each drops.
  TERCEL_KERNEL static int resized(const std::uint8_t* plane, const Pair& column, const Pair& row) {
    int quarters = 0;
    for (std::size_t i = 0; i < 2; ++i) {
      const std::uint8_t* line = plane + row.offsets[i];
      const int blended = line[column.offsets[0]] * column.weights[0] + line[column.offsets[1]] * column.weights[1];
      quarters += (blended >> 4) * row.weights[i] >> 16;
    }
    return (quarters + 2) >> 2;
  }

  TERCEL_KERNEL void store(std::uint32_t index, std::uint32_t bits) const {
    if (element_bytes == 4) static_cast<std::uint32_t*>(target)[index] = bits;
    if (element_bytes == 2) static_cast<std::uint16_t*>(target)[index] = static_cast<std::uint16_t>(bits);
    if (element_bytes == 1) static_cast<std::uint8_t*>(target)[index] = static_cast<std::uint8_t>(bits);
  }

  template <class Team>
  TERCEL_KERNEL void operator()(const Team& team) const {
    const auto count = static_cast<std::uint32_t>(canvas.width * canvas.height);
    for (std::uint32_t pixel = team.first; pixel < count; pixel += team.step) {
      const int x = static_cast<int>(pixel) % canvas.width - shown.x;
      const int y = static_cast<int>(pixel) / canvas.width - shown.y;
      const bool is_shown = x >= 0 && x < shown.width && y >= 0 && y < shown.height;
      for (std::uint32_t c = 0; c < channels; ++c) {
        store(pixel * pixel_step + c * channel_step,
              is_shown ? levels[c][resized(pixels + sources[c], columns[x], rows[y])] : levels[c].back());
      }
    }
  }
};

}  // namespace tercel::cuda
