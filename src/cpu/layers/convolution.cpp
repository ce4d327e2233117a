#include "cpu/layers/convolution.h"

#include "cpu/layers/depthwise_convolution.h"
#include "cpu/layers/direct_convolution.h"
#include "cpu/layers/enlarging_convolution.h"
#include "cpu/layers/grouped_convolution.h"
#include "cpu/layers/winograd_convolution.h"
#include "cpu/ops/strided.h"

namespace tercel::cpu {

Shape ConvolutionShape::output_for(const Shape& input) const {
  if (input.size() != 4 || input[1] != inputs || count_of(input) == 0)
    fail(ErrorKind::model, "its weights are for {} channels, and its input has the shape {}", inputs, to_string(input));
  const Slides slides = window.over(input[2], input[3]);
  return {input[0], outputs, slides[0].outputs, slides[1].outputs};
}

double ConvolutionShape::operations(Extent pixels) const {
  const Extent phases = window.is_transposed() ? window.slides()[0].stride * window.slides()[1].stride : 1;
  const Extent weights = inputs / groups * outputs * taps();
  return 2 * static_cast<double>(pixels) * static_cast<double>(weights) / static_cast<double>(phases);
}

Filters Filters::of(const Node& node, const Shape& weights, const Tensor& bias) {
  require(weights.size() == 4 && count_of(weights) > 0, "its weights are not those of a window on a map");
  Filters filters{{Window(node, {weights[2], weights[3]}), node.integer("group", 1)}};
  require(filters.groups > 0 && weights[0] % filters.groups == 0, "its weights do not make {} groups", filters.groups);
  filters.outputs = weights[0];
  filters.inputs = weights[1] * filters.groups;
  if (filters.window.is_transposed()) std::swap(filters.inputs, filters.outputs);
  Tensor::byte_size(ElementType::float32, weights);
  filters.bias.resize(filters.outputs);
  if (bias.type() == ElementType::undefined) return filters;
  require(bias.type() == ElementType::float32 && bias.shape() == Shape{filters.outputs},
          "its bias does not fit its weights");
  std::ranges::copy(bias.elements<const float>(), filters.bias.begin());
  return filters;
}

void Filters::set_weights(const Tensor& stored) {
  const Shape shape{outputs, inputs / groups, window.slides()[0].taps, window.slides()[1].taps};
  require(stored.type() == ElementType::float32, "its weights are not float32");
  weights = stored.reshaped(shape);
  if (!window.is_transposed()) return;
  weights = Tensor(ElementType::float32, shape);
  const Shape parts{groups, outputs / groups, inputs / groups, taps()};
  const Index from = strides_of({groups, inputs / groups, outputs / groups, taps()});
  copy_elements(parts, {stored, {from[0], from[2], from[1], from[3]}}, {weights, strides_of(parts)});
}

void Addends::check(const Map& out) const {
  const auto fits = [&](const Map& map, Extent scale) {
    return !map.exists() || shape_of(out) == Shape{map.pictures, map.channels, map.height * scale, map.width * scale};
  };
  require(fits(before, enlargement) && fits(after, 1), "the maps that it joins differ in size");
}

double Convolution::cost(const Kernels& kernels, const ConvolutionShape& shape, Method method, Extent height,
                         Extent width) {
  const Extent tiles = divide_up(height, TiledConvolution::kSide) * divide_up(width, TiledConvolution::kSide);
  return method == Method::winograd ? WinogradConvolution::cost(kernels, shape, tiles)
                                    : DirectConvolution::cost(kernels, shape, height * width);
}

Convolution::Method Convolution::choose(const Kernels& kernels, const ConvolutionShape& shape, Extent height,
                                        Extent width) {
  if (DepthwiseConvolution::suits(shape)) return Method::depthwise;
  if (EnlargingConvolution::suits(shape)) return Method::enlarging;
  if (GroupedConvolution::suits(shape))
    return choose(kernels, GroupedConvolution::part_of(kernels, shape), height, width);
  const bool pays = WinogradConvolution::suits(shape) && cost(kernels, shape, Method::winograd, height, width) <
                                                             cost(kernels, shape, Method::direct, height, width);
  return pays ? Method::winograd : Method::direct;
}

std::unique_ptr<Convolution> Convolution::make(const Kernels& kernels, const Filters& filters, Method method) {
  if (method == Method::depthwise) return std::make_unique<DepthwiseConvolution>(kernels, filters);
  if (GroupedConvolution::suits(filters)) return std::make_unique<GroupedConvolution>(kernels, filters, method);
  if (method == Method::enlarging) return std::make_unique<EnlargingConvolution>(kernels, filters);
  if (method == Method::winograd) return std::make_unique<WinogradConvolution>(kernels, filters);
  return std::make_unique<DirectConvolution>(kernels, filters);
}

std::string_view name_of(Convolution::Method method) {
  return std::array{"direct", "Winograd", "depthwise", "enlarging"}.at(static_cast<std::size_t>(method));
}

std::vector<float> padded_bias(const Kernels& kernels, std::span<const float> bias) {
  std::vector<float> padded(bias.size() + kernels.lanes);
  std::ranges::copy(bias, padded.begin());
  return padded;
}

}  // namespace tercel::cpu
