#pragma once

#include <array>
#include <functional>
#include <span>
#include <vector>

#include "base/tensor.h"
#include "tasks/bilinear.h"
#include "tercel/image_info.h"

namespace tercel {

/// Takes maps that cover a model's input to the original picture: resized to the input, cut to the picture's part of
/// it, and resized again. It gives a row at a time, since 150 classes at full size would take gigabytes.
class MapRows {
 public:
  /// Borrows `maps`, which is [planes, height, width] in float32.
  MapRows(const Tensor& maps, const ImageInfo& geometry, bool align_corners);
  MapRows(const MapRows&) = delete;
  MapRows& operator=(const MapRows&) = delete;

  /// Row `y` of each plane, one after the other, until the next call. Rows are asked for from the top.
  std::span<const float> operator()(int y) { return to_original_(y).values; }

 private:
  struct Rows {
    std::span<const float> values;
    std::size_t pitch;  ///< From one plane's row to the next one's.
  };

  class Resize {
   public:
    Resize(std::size_t planes, ResizeAxis x, ResizeAxis y, std::function<Rows(int)> source);
    Rows operator()(int y);

   private:
    const std::vector<float>& widened(int y);

    std::vector<Tap> columns_;
    ResizeAxis y_;
    std::function<Rows(int)> source_;
    std::array<std::pair<int, std::vector<float>>, 2> widened_;  // Two source rows, by the parity of their index.
    std::vector<float> out_;
  };

  Resize to_input_;
  Resize to_original_;
};

}  // namespace tercel
