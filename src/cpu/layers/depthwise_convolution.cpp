#include "cpu/layers/depthwise_convolution.h"

#include "cpu/layers/sliding.h"

namespace tercel::cpu {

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
  const Slides slides = shape_.window.over(in.height, in.width);
  for_each_run(slides, in, out, workspace, [&](Windows windows, const Run& run) {
    const auto rows_of = [&](const Map& map) {
      return map.data != nullptr ? ConstRows{map.at(run.first.picture, run.first.y, run.first.x), map.pitch}
                                 : ConstRows();
    };
    windows.weights = {weights_.data() + run.first_tap * pitch_, pitch_};
    windows.weights_across = slides[1].taps;
    windows.finish = {bias_.data(), shape_.activation, rows_of(addends.before), rows_of(addends.after)};
    kernels_.slide(windows);
  });
  workspace.operations += shape_.operations(out.pixels());
}

}  // namespace tercel::cpu
