#include "tasks/dense.h"

#include "tasks/recognise.h"

namespace tercel {
namespace {

Tensor in_pixels(const Tensor& main, const HeadLayout& head, Size input) {
  const bool box_per_column = head.layout == Layout::raw;
  const std::int64_t values = main.shape()[box_per_column ? 0 : 1];
  const std::int64_t boxes = main.shape()[box_per_column ? 1 : 0];
  Tensor scaled = Tensor::of(main.shape(), main.elements<const float>());
  const auto at = [&](std::int64_t box, std::int64_t value) -> float& {
    return scaled.elements<float>()[box_per_column ? value * boxes + box : box * values + value];
  };
  std::vector<std::int64_t> points{0, 2};  // Where each x stands, before its y.
  for (int k = 0; k < head.keypoints.count; ++k) points.push_back(values - head.extras + k * head.keypoints.values);
  for (std::int64_t box = 0; box < boxes; ++box) {
    for (const std::int64_t x : points) {
      at(box, x) *= static_cast<float>(input.width);
      at(box, x + 1) *= static_cast<float>(input.height);
    }
  }
  return scaled;
}

}  // namespace

std::vector<Tensor> dense_outputs(std::span<const Tensor> outputs, const HeadLayout& head, Size input) {
  check_outputs(outputs, head);
  std::vector<Tensor> dense{outputs[head.main_output].to_float32()};
  if (gives_shares(dense.front(), head)) dense.front() = in_pixels(dense.front(), head, input);
  if (head.prototype_output) dense.push_back(outputs[*head.prototype_output]);
  return dense;
}

}  // namespace tercel
