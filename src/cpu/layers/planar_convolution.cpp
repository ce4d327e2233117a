#include "cpu/layers/planar_convolution.h"

#include "cpu/layers/panels.h"

namespace tercel::cpu {

bool PlanarConvolution::suits(const ConvolutionShape& shape) {
  constexpr Extent kMostPlanes = 4;
  return shape.inputs <= kMostPlanes && shape.groups == 1 && !shape.window.is_transposed();
}

PlanarConvolution::PlanarConvolution(const Kernels& kernels, const Filters& filters)
    : kernels_(kernels), shape_(filters), bias_(padded_bias(kernels, filters.bias)) {
  const Extent depth = shape_.inputs * shape_.taps();
  weights_ = allocate_weights({packed_size(kernels, depth, shape_.outputs)});
  pack_panels(kernels, {filters.weights.elements<const float>().data(), 1, depth}, depth, shape_.outputs,
              weights_.get());
}

/// A task copies the lines under one row of outputs, with their padding. Every window then has the same offsets.
void PlanarConvolution::run(const Tensor& planes, const Map& out, Workspace& workspace) const {
  const Extent height = planes.shape()[2];
  const Extent width = planes.shape()[3];
  const Slides slides = shape_.window.over(height, width);
  const Slide& down = slides[0];
  const Slide& along = slides[1];
  const Extent lines = shape_.inputs * down.taps;
  const Extent pitch = std::max(along.before + width, along.span_of(out.width));
  Index offsets;
  for (Extent line = 0; line < lines; ++line) {
    for (Extent tap = 0; tap < along.taps; ++tap) offsets.push_back(line * pitch + tap * along.dilation);
  }

  workspace.for_each(out.pictures * out.height, count_of({lines, pitch}), [&](Extent row, float* scratch) {
    const auto [picture, y] = std::div(row, out.height);
    for (Extent line = 0; line < lines; ++line) {
      float* to = scratch + line * pitch;
      if (const Extent source = down.input_at(y, line % down.taps); source >= 0 && source < height) {
        const Extent plane = picture * shape_.inputs + line / down.taps;
        to = std::fill_n(to, along.before, 0);
        to = std::copy_n(planes.elements<const float>().data() + (plane * height + source) * width, width, to);
      }
      std::fill(to, scratch + (line + 1) * pitch, 0);
    }
    kernels_.multiply({.left = {scratch, along.stride},
                       .offsets = offsets.data(),
                       .right = weights_.get(),
                       .rows = out.width,
                       .depth = std::ssize(offsets),
                       .columns = shape_.outputs,
                       .out = out.rows(row * out.width),
                       .finish = {bias_.data(), shape_.activation}});
  });
  workspace.operations += shape_.operations(out.pixels());
}

}  // namespace tercel::cpu
