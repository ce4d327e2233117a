#include "formats/named/resnets.h"
#include <fmt/core.h>

namespace tercel {
namespace {

Expr shortcut_of(const ResidualBlock& block, const Expr& x) {
  if (!block.shortcut.conv.exists()) return x;
  if (!block.shortcut_pools || block.stride == 1) return block.shortcut(x, block.stride);
  return block.shortcut(average_pool(x, {.size = {2, 2}, .strides = {2, 2}, .ceil_mode = true}, false));
}

/// One large convolution, or three small ones.
Expr timm_stem(const Weights& weights, const Expr& pictures) {
  const Weights stem = weights["conv1"];
  if (!stem.at(0).exists()) return relu(ConvNorm{stem, weights["bn1"]}(pictures, 2));
  const Expr first = relu(ConvNorm{stem.at(0), stem.at(1)}(pictures, 2));
  return relu(ConvNorm{stem.at(6), weights["bn1"]}(relu(ConvNorm{stem.at(3), stem.at(4)}(first))));
}

}  // namespace

Expr residual_block(ResidualBlock block, const Expr& x, const Activation& act) {
  if (!block.units.back().conv.exists()) block.units.pop_back();
  const bool is_bottleneck = block.units.size() == 3;
  const std::size_t strided = is_bottleneck && !block.strides_first ? 1 : 0;
  Expr y = x;
  for (std::size_t i = 0; i < block.units.size(); ++i) {
    const std::int64_t stride = i == strided ? block.stride : 1;
    const ConvNorm& unit = block.units[i];
    const Convolution convolution = is_bottleneck && i == 1 ? unit.grouped(stride, block.dilation)
                                                            : unit.folded(stride, is_bottleneck ? 1 : block.dilation);
    y = convolution(i == 0 ? y : act(y));
  }
  if (const std::optional<Weights>& gate = block.squeeze_excite; gate && gate->exists())
    y = y * sigmoid((*gate)["fc2"].convolution()(relu((*gate)["fc1"].convolution()(op("GlobalAveragePool", {y})))));
  return act(y + shortcut_of(block, x));
}

Expr timm_resnet_features(const Weights& weights, const Expr& pictures, bool dilated) {
  constexpr int kStages = 4;
  Expr x = halved_by_pool(timm_stem(weights, pictures));
  for (int stage = 1; stage <= kStages; ++stage) {
    const bool is_dilated = dilated && stage == kStages;
    for (bool is_first = true; const Weights& block : weights[fmt::format("layer{}", stage)].items()) {
      const Weights shortcut = block["downsample"];
      const bool pools = shortcut.at(2).exists();
      x = residual_block(
          {.units = {{block["conv1"], block["bn1"]}, {block["conv2"], block["bn2"]}, {block["conv3"], block["bn3"]}},
           .shortcut = {shortcut.at(pools ? 1 : 0), shortcut.at(pools ? 2 : 1)},
           .stride = stage > 1 && is_first && !is_dilated ? 2 : 1,
           .dilation = is_dilated && !is_first ? 2 : 1,
           .shortcut_pools = pools,
           .squeeze_excite = block["se"]},
          x, relu);
      is_first = false;
    }
  }
  return x;
}

}  // namespace tercel
