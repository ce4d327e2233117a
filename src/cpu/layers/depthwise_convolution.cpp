#include "cpu/layers/depthwise_convolution.h"

#include "cpu/layers/sliding.h"

namespace tercel::cpu {
namespace {

HeldMap repeated(const Map& in, Extent times, Workspace& workspace) {
  HeldMap out = workspace.new_map({in.pictures, in.channels * times, in.height, in.width});
  workspace.for_ranges(in.pixels(), out.channels, [&](Extent first, Extent count) {
    for (Extent pixel = first; pixel < first + count; ++pixel) {
      const float* from = in.at(pixel);
      float* to = out.at(pixel);
      for (Extent copy = 0; copy < times; ++copy) {
        for (Extent channel = 0; channel < in.channels; ++channel) to[channel * times + copy] = from[channel];
      }
    }
  });
  return out;
}

}  // namespace

DepthwiseConvolution::DepthwiseConvolution(const Kernels& kernels, const Filters& filters)
    : kernels_(kernels),
      shape_(filters),
      bias_(padded_bias(kernels, filters.bias)),
      pitch_(round_up(shape_.outputs, kernels.lanes)),
      weights_(pitch_ * shape_.taps()) {
  kernels.transpose({filters.weights.elements<const float>().data(), shape_.taps()}, {weights_.data(), pitch_},
                    shape_.outputs, shape_.taps());
}

void DepthwiseConvolution::run(const Map& in, const Map& out, const Addends& addends, Workspace& workspace) const {
  if (in.channels < out.channels)
    return run(repeated(in, out.channels / in.channels, workspace), out, addends, workspace);
  const Slides slides = shape_.window.over(in.height, in.width);
  for_each_run(slides, in, out, workspace, [&](Windows windows, const Run& run) {
    const Extent first = (run.first.picture * out.height + run.first.y) * out.width + run.first.x;
    windows.weights = {weights_.data() + run.first_tap * pitch_, pitch_};
    windows.weights_across = slides[1].taps;
    windows.finish = {bias_.data(), shape_.activation, addends.before.rows(first), addends.after.rows(first)};
    kernels_.slide(windows);
  });
  workspace.operations += shape_.operations(out.pixels());
}

}  // namespace tercel::cpu
