#include "cpu/layers/grouped_convolution.h"

namespace tercel::cpu {

ConvolutionShape GroupedConvolution::part_of(const Kernels& kernels, ConvolutionShape shape) {
  Extent together = std::clamp<Extent>(kernels.lanes / (shape.outputs / shape.groups), 1, shape.groups);
  while (shape.groups % together != 0) --together;
  const Extent parts = std::exchange(shape.groups, 1) / together;
  shape.inputs /= parts;
  shape.outputs /= parts;
  return shape;
}

GroupedConvolution::GroupedConvolution(const Kernels& kernels, const Filters& filters, Method method)
    : part_(part_of(kernels, filters)) {
  const Shape& shape = filters.weights.shape();
  const Extent group_outputs = filters.outputs / filters.groups;
  for (Extent first = 0; first < filters.outputs; first += part_.outputs) {
    const std::span bias = std::span(filters.bias).subspan(first, part_.outputs);
    const Filters part{part_,
                       Tensor(ElementType::float32, {part_.outputs, part_.inputs, shape[2], shape[3]}),
                       {bias.begin(), bias.end()}};
    std::ranges::fill(part.weights.elements<float>(), 0);
    for (Extent output = 0; output < part_.outputs; ++output) {
      const Tensor own = filters.weights[first + output];
      std::ranges::copy(own.elements<const float>(),
                        part.weights[output][output / group_outputs * shape[1]].elements<float>().data());
    }
    layers_.push_back(make(kernels, part, method));
  }
}

void GroupedConvolution::run(const Map& in, const Map& out, const Addends& addends, Workspace& workspace) const {
  for (Extent part = 0; part < std::ssize(layers_); ++part) {
    const auto outputs_of = [&](const Map& map) { return map.part(part * part_.outputs, part_.outputs); };
    layers_[part]->run(in.part(part * part_.inputs, part_.inputs), outputs_of(out),
                       {outputs_of(addends.before), outputs_of(addends.after), addends.enlargement}, workspace);
  }
}

}  // namespace tercel::cpu
