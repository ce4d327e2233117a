#pragma once

#include <span>
#include <vector>

#include "base/tensor.h"
#include "tasks/bilinear.h"
#include "tercel/image_info.h"

namespace tercel {

/// Makes one picture's masks from its prototypes. Ultralytics resizes each whole map and then crops it; this works
/// back from the box to the few prototype pixels that matter, and gives the same pixels.
class MaskDecoder {
 public:
  /// `prototypes` is [coefficients, height, width] in float32, and is borrowed. Masks cover the model's input, or with
  /// `retina` the original picture.
  MaskDecoder(const Tensor& prototypes, const ImageInfo& geometry, bool retina);

  /// `box` is in the pixels of the masks' canvas.
  Mask decode(std::span<const float> coefficients, const Box& box) const;

  /// As the legacy YOLOv5 repository does it, for the model's input: it takes the sigmoid and crops before it resizes,
  /// so a mask can end a little outside its box.
  Mask decode_cropping_first(std::span<const float> coefficients, const Box& box) const;

  /// The block of the prototypes that `decode` reads for this box.
  Rect support(const Box& box) const;

  /// One or two, from the prototypes to the canvas.
  std::span<const MapResize> steps() const { return steps_; }
  Size canvas() const { return {steps_.back().x.target, steps_.back().y.target}; }

 private:
  const Tensor& prototypes_;
  std::vector<MapResize> steps_;
};

}  // namespace tercel
