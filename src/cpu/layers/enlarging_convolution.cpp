#include "cpu/layers/enlarging_convolution.h"

#include "cpu/layers/panels.h"
#include "cpu/ops/strided.h"

namespace tercel::cpu {

bool EnlargingConvolution::suits(const ConvolutionShape& shape) {
  const Window& window = shape.window;
  const auto tiles = [](const Slide& slide) {
    return slide.taps == slide.stride && slide.dilation == 1 && slide.before + slide.after == 0;
  };
  if (!window.is_transposed() || !window.is_fixed() || shape.groups != 1 ||
      !std::ranges::all_of(window.slides(), tiles))
    return false;
  // Two sizes rule out an output padding and a stated output shape.
  return std::ranges::all_of(std::array{1, 2}, [&](Extent size) {
    return std::ranges::all_of(window.over(size, size),
                               [&](const Slide& slide) { return slide.outputs == size * slide.stride; });
  });
}

EnlargingConvolution::EnlargingConvolution(const Kernels& kernels, const Filters& filters)
    : kernels_(kernels), shape_(filters) {
  const Extent taps = shape_.taps();
  for (Extent tap = 0; tap < taps; ++tap) bias_.insert(bias_.end(), filters.bias.begin(), filters.bias.end());
  bias_ = padded_bias(kernels, bias_);
  const Tensor matrix(ElementType::float32, {shape_.inputs, taps, shape_.outputs});
  copy_elements(matrix.shape(), {filters.weights, {taps, 1, shape_.inputs * taps}},
                {matrix, strides_of(matrix.shape())});
  const Extent columns = taps * shape_.outputs;
  weights_ = allocate_weights({packed_size(kernels, shape_.inputs, columns)});
  pack_panels(kernels, {matrix.elements<const float>().data(), columns, 1}, shape_.inputs, columns, weights_.get());
}

void EnlargingConvolution::run(const Map& in, const Map& out, const Addends& /*addends*/, Workspace& workspace) const {
  constexpr Extent kPixels = 8 * kTileRows;  // Of one task.
  const Extent down = shape_.window.slides()[0].stride;
  const Extent along = shape_.window.slides()[1].stride;
  const Extent columns = shape_.taps() * shape_.outputs;
  const Extent pitch = round_up(columns, kernels_.lanes);
  const Extent pieces = divide_up(in.width, kPixels);
  workspace.for_each(in.pictures * in.height * pieces, kPixels * pitch, [&](Extent task, float* sums) {
    const Extent row = task / pieces;
    const Extent left = task % pieces * kPixels;
    const Extent count = std::min(kPixels, in.width - left);
    kernels_.multiply({.left = {in.at(row * in.width + left), in.pitch},
                       .right = weights_.get(),
                       .rows = count,
                       .depth = shape_.inputs,
                       .columns = pitch,
                       .out = {sums, pitch},
                       .finish = {bias_.data(), shape_.activation}});
    for (Extent tap = 0; tap < down * along; ++tap) {
      Rows to = out.rows((row * down + tap / along) * out.width + left * along + tap % along);
      to.pitch *= along;
      kernels_.convert({sums + tap * out.channels, pitch}, to, count, out.channels);
    }
  });
  workspace.operations += shape_.operations(out.pixels());
}

}  // namespace tercel::cpu
