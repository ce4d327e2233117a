#pragma once

#include <span>
#include <vector>

#include "cuda/launcher.h"
#include "spec/candidates.h"
#include "spec/model_info.h"
#include "tercel/result.h"

namespace tercel::cuda {

/// Does the work of `preprocess` and `postprocess` for tensors that are on a GPU, and gives the same results. What has
/// no kernel, or none that this GPU takes, is done on the CPU, and copied. It is for one thread at a time, and each
/// call blocks until it is done.
class Processor {
 public:
  explicit Processor(const gpu::Device& device);

  void preprocess(const Image& image, const Recipe& recipe, const ImageInfo& geometry, const Tensor& target);
  void fill_with_zeros(const Tensor& target);
  void postprocess(std::span<const Tensor> outputs, const HeadLayout& head, const Selection& selection, Result& result);

 private:
  // letterbox.cpp
  void letterbox(const Image& image, const Recipe& recipe, const ImageInfo& geometry, const Tensor& target);

  // head.cpp
  Tensor as_floats(const Tensor& tensor, gpu::Buffer& memory);
  const std::uint8_t* wanted_labels(const HeadLayout& head, const Selection& selection);
  /// On the host: the columns of a raw head that can be in the result.
  Tensor choose_columns(const Tensor& output, const HeadLayout& head, const Selection& selection);

  // masks.cpp
  std::vector<Mask> make_masks(const Tensor& prototypes, const ImageInfo& geometry, bool retina,
                               std::span<const Box> boxes, std::span<const float> coefficients);

  Launcher stream_;
  gpu::Mirror up_;
  gpu::Mirror down_;
  gpu::Buffer columns_;
  gpu::Buffer widened_;
  gpu::Buffer scratch_;
  std::vector<gpu::Buffer> outputs_;
};

}  // namespace tercel::cuda
