#include "sparse/branch.h"

#include <algorithm>
#include <utility>

#include "base/limits.h"
#include "graph/constant.h"

namespace tercel {
namespace {

using kernels::Activation;

std::size_t area(Size size) { return static_cast<std::size_t>(size.width) * size.height; }

std::optional<std::vector<double>> floats_of(const Constant* constant) {
  return constant != nullptr && constant->element == ElementType::float32 ? real_elements(*constant) : std::nullopt;
}

/// The value before the activation that gives this one, if nothing else reads what lies between.
std::pair<std::string, Activation> before_activation(const std::string& value, const Flow& flow) {
  const Node* node = flow.source(value);
  if (node != nullptr && node->is("Relu") && flow.uses(node->inputs[0]) == 1)
    return {node->inputs[0], Activation::relu};
  for (std::size_t side = 0; node != nullptr && node->is("Mul") && side < 2; ++side) {
    const std::string& x = node->inputs[1 - side];
    const Node* gate = flow.source(node->inputs[side]);
    const bool is_silu = gate != nullptr && gate->is("Sigmoid") && gate->inputs[0] == x;
    if (is_silu && flow.uses(x) == 2 && flow.uses(node->inputs[side]) == 1) return {x, Activation::silu};
  }
  return {value, Activation::none};
}

Tensor zeros(std::size_t count) {
  Tensor tensor(ElementType::float32, {static_cast<std::int64_t>(count)});
  std::ranges::fill(tensor.elements<float>(), 0);
  return tensor;
}

/// `weight(output, input, tap)` gives each.
kernels::PackedWeights packed(kernels::PackedWeights layer, std::span<const double> bias, auto weight) {
  using kernels::kPanel;
  layer.weights = zeros(kernels::padded_outputs(layer.outputs) * layer.taps * layer.inputs);
  layer.bias = zeros(kernels::padded_outputs(layer.outputs));
  std::ranges::copy(bias, layer.bias.elements<float>().begin());
  const std::span<float> weights = layer.weights.elements<float>();
  for (std::size_t output = 0; output < layer.outputs; ++output) {
    for (std::size_t input = 0; input < layer.inputs; ++input) {
      for (std::size_t tap = 0; tap < layer.taps; ++tap) {
        weights[((output / kPanel * layer.taps + tap) * layer.inputs + input) * kPanel + output % kPanel] =
            static_cast<float>(weight(output, input, tap));
      }
    }
  }
  return layer;
}

/// Calls `visit` with each pixel of the input under an output pixel's kernel, or with -1 for one in the padding.
void for_each_tap(Size kernel, int scale, Size input, std::uint32_t pixel, auto visit) {
  const auto width = static_cast<std::uint32_t>(input.width * scale);
  const int left = static_cast<int>(pixel % width) / scale - kernel.width / 2;
  const int top = static_cast<int>(pixel / width) / scale - kernel.height / 2;
  for (int y = top; y < top + kernel.height; ++y) {
    for (int x = left; x < left + kernel.width; ++x) {
      visit(x >= 0 && y >= 0 && x < input.width && y < input.height ? std::int64_t{y} * input.width + x : -1);
    }
  }
}

}  // namespace

PixelValues gather_pixels(const Tensor& map, const Pixels& pixels) {
  constexpr std::size_t kTogether = 64;  // Pixels whose rows stay in the cache while each plane is visited.
  const auto channels = static_cast<std::size_t>(map.shape()[0]);
  const std::size_t plane = map.count() / channels;
  PixelValues gathered{Tensor(ElementType::float32, {std::ssize(pixels), map.shape()[0]}), channels};
  const float* from = map.elements<const float>().data();
  float* to = gathered.values.elements<float>().data();
  for (std::size_t first = 0; first < pixels.size(); first += kTogether) {
    for (std::size_t channel = 0; channel < channels; ++channel) {
      for (std::size_t i = first; i < std::min(first + kTogether, pixels.size()); ++i)
        to[i * channels + channel] = from[channel * plane + pixels[i]];
    }
  }
  return gathered;
}

std::optional<Branch::Layer> Branch::read_layer(const Node& node, const Flow& flow, Activation activation) {
  if (!node.is_one_of({"Conv", "ConvTranspose"}) || node.integer("group", 1) != 1 ||
      node.text("auto_pad", "NOTSET") != "NOTSET" || node.integers("dilations", {1, 1}) != Index{1, 1}) {
    return std::nullopt;
  }
  const Constant* constant = flow.constant(node.inputs[1]);
  const auto weights = floats_of(constant);
  if (!weights || weights->empty() || constant->shape.size() != 4) return std::nullopt;
  const Shape& shape = constant->shape;
  const bool is_transposed = node.op_type == "ConvTranspose";
  const std::size_t outputs = shape[is_transposed ? 1 : 0];
  const std::size_t inputs = shape[is_transposed ? 0 : 1];
  const std::size_t places = shape[2] * shape[3];
  const auto bias = node.inputs.size() > 2 && !node.inputs[2].empty() ? floats_of(flow.constant(node.inputs[2]))
                                                                      : std::vector<double>(outputs);
  if (!bias || bias->size() != outputs || std::max(shape[2], shape[3]) > limits::kInputSide) return std::nullopt;

  const Index strides = node.integers("strides", {1, 1});
  const Index pads = node.integers("pads", {0, 0, 0, 0});
  if (!is_transposed) {
    const bool keeps_size =
        shape[2] % 2 == 1 && shape[3] % 2 == 1 && pads == Index{shape[2] / 2, shape[3] / 2, shape[2] / 2, shape[3] / 2};
    if (!keeps_size || strides != Index{1, 1}) return std::nullopt;
    const auto weight = [&](std::size_t output, std::size_t input, std::size_t tap) {
      return (*weights)[(output * inputs + input) * places + tap];
    };
    return Layer{{static_cast<int>(shape[3]), static_cast<int>(shape[2])},
                 1,
                 {packed({places, inputs, outputs, activation}, *bias, weight)}};
  }

  const bool tiles = shape[2] == shape[3] && strides == Index{shape[2], shape[3]} && pads == Index(4, 0);
  if (!tiles || node.integers("output_padding", {0, 0}) != Index{0, 0} || !node.integers("output_shape", {}).empty())
    return std::nullopt;
  Layer layer{.scale = static_cast<int>(shape[2])};
  for (std::size_t place = 0; place < places; ++place) {
    const auto weight = [&](std::size_t output, std::size_t input, std::size_t /*tap*/) {
      return (*weights)[(input * outputs + output) * places + place];
    };
    layer.phases.push_back(packed({1, inputs, outputs, activation}, *bias, weight));
  }
  return layer;
}

Branch Branch::ending_in(const std::string& value, const Flow& flow) {
  Branch branch(value);
  while (flow.uses(branch.input_) == 1) {
    const auto [convolved, activation] = before_activation(branch.input_, flow);
    const Node* node = flow.source(convolved);
    std::optional<Layer> layer = node == nullptr ? std::nullopt : read_layer(*node, flow, activation);
    if (!layer) break;
    branch.layers_.push_back(*std::move(layer));
    branch.input_ = node->inputs[0];
  }
  std::ranges::reverse(branch.layers_);
  return branch;
}

Size Branch::output_size(Size input) const {
  for (const Layer& layer : layers_) input = {input.width * layer.scale, input.height * layer.scale};
  return input;
}

Branch::Plan Branch::plan(Size input, Pixels wanted) const {
  Plan plan{{input}, std::vector<Pixels>(layers_.size() + 1)};
  for (const Layer& layer : layers_)
    plan.sizes.push_back({plan.sizes.back().width * layer.scale, plan.sizes.back().height * layer.scale});
  plan.pixels.back() = std::move(wanted);

  double whole = 0;
  for (std::size_t i = layers_.size(); i-- > 0;) {
    const Layer& layer = layers_[i];
    std::vector<std::uint8_t> needed(area(plan.sizes[i]) + 1);  // The first is the padding.
    for (const std::uint32_t pixel : plan.pixels[i + 1]) {
      for_each_tap(layer.kernel, layer.scale, plan.sizes[i], pixel, [&](std::int64_t under) { needed[under + 1] = 1; });
    }
    for (std::uint32_t pixel = 1; pixel < needed.size(); ++pixel) {
      if (needed[pixel] != 0) plan.pixels[i].push_back(pixel - 1);
    }
    const kernels::PackedWeights& weights = layer.phases.front();
    const auto each = static_cast<double>(weights.taps * weights.inputs * weights.outputs);
    plan.share += each * static_cast<double>(plan.pixels[i + 1].size());
    whole += each * static_cast<double>(area(plan.sizes[i + 1]));
  }
  if (whole > 0) plan.share /= whole;
  return plan;
}

PixelValues Branch::run_layer(const Layer& layer, const PixelValues& input, const Plan& plan, std::size_t index) {
  // Each layer sees zeros beyond the border, and not what the layer before would have made of them.
  const std::vector<float> padding(layer.phases.front().inputs);
  std::vector<const float*> channels_at(area(plan.sizes[index]) + 1, padding.data());
  for (const float* row = input.values.elements<const float>().data(); const std::uint32_t pixel : plan.pixels[index]) {
    channels_at[pixel + 1] = std::exchange(row, row + input.pitch);
  }

  const Pixels& pixels = plan.pixels[index + 1];
  const std::size_t pitch = kernels::padded_outputs(layer.phases.front().outputs);
  PixelValues output{Tensor(ElementType::float32, {std::ssize(pixels), static_cast<std::int64_t>(pitch)}), pitch};
  const auto width = static_cast<std::uint32_t>(plan.sizes[index + 1].width);
  const auto scale = static_cast<std::uint32_t>(layer.scale);
  std::vector<std::vector<const float*>> from(layer.phases.size());
  std::vector<std::vector<float*>> to(layer.phases.size());
  for (float* row = output.values.elements<float>().data(); const std::uint32_t pixel : pixels) {
    const std::size_t phase = pixel / width % scale * scale + pixel % width % scale;
    for_each_tap(layer.kernel, layer.scale, plan.sizes[index], pixel,
                 [&](std::int64_t under) { from[phase].push_back(channels_at[under + 1]); });
    to[phase].push_back(std::exchange(row, row + pitch));
  }
  for (std::size_t phase = 0; phase < layer.phases.size(); ++phase)
    kernels::convolve(layer.phases[phase], from[phase], to[phase]);
  return output;
}

PixelValues Branch::run(const Tensor& input, const Plan& plan) const {
  PixelValues values = gather_pixels(input, plan.pixels.front());
  for (std::size_t i = 0; i < layers_.size(); ++i) values = run_layer(layers_[i], values, plan, i);
  return values;
}

}  // namespace tercel
