#include <fmt/core.h>

#include <functional>

#include "formats/transformers/architectures.h"

namespace tercel {
namespace {

/// A convolution and its BatchNorm.
struct Unit {
  Weights conv;
  Weights norm;

  Expr operator()(const Expr& x, std::int64_t stride = 1, std::int64_t dilation = 1) const {
    Convolution folded = conv.convolution(stride, dilation);
    folded.fold(norm.batch_norm());
    return folded(x);
  }
};

struct Block {
  std::vector<Unit> units;  ///< Two, or three in a bottleneck.
  Unit shortcut;            ///< Exists only where the shape changes.
  std::int64_t stride = 1;
  std::int64_t dilation = 1;
  bool strides_first = false;  ///< A bottleneck shrinks in its first unit, and not in its second.
};

using Activation = std::function<Expr(const Expr&)>;

Expr residual(Block block, const Expr& x, const Activation& act) {
  if (!block.units.back().conv.exists()) block.units.pop_back();
  const bool is_bottleneck = block.units.size() == 3;
  const std::size_t strided = is_bottleneck && !block.strides_first ? 1 : 0;
  Expr y = x;
  for (std::size_t i = 0; i < block.units.size(); ++i) {
    y = block.units[i](i == 0 ? y : act(y), i == strided ? block.stride : 1,
                       is_bottleneck && i != 1 ? 1 : block.dilation);
  }
  return act(y + (block.shortcut.conv.exists() ? block.shortcut(x, block.stride) : x));
}

Expr stem(const Unit& unit, const Expr& pictures, const Activation& act) {
  return max_pool(act(unit(pictures, 2)), {.size = {3, 3}, .strides = {2, 2}, .padding = {1, 1}});
}

}  // namespace

Expr resnet_features(const Config& config, const Weights& weights, const Expr& pictures) {
  const Activation act = [&](const Expr& x) { return activation(config, "hidden_act", "relu", x); };
  const auto unit = [](const Weights& both) { return Unit{both["convolution"], both["normalization"]}; };
  Expr x = stem(unit(weights["embedder.embedder"]), pictures, act);
  const Weights stages = weights["encoder.stages"];
  for (int stage = 0; stages.at(stage).exists(); ++stage) {
    const bool shrinks = stage > 0 || config.flag("downsample_in_first_stage", false);
    for (int i = 0; stages.at(stage)["layers"].at(i).exists(); ++i) {
      const Weights block = stages.at(stage)["layers"].at(i);
      x = residual({.units = {unit(block["layer.0"]), unit(block["layer.1"]), unit(block["layer.2"])},
                    .shortcut = unit(block["shortcut"]),
                    .stride = shrinks && i == 0 ? 2 : 1,
                    .strides_first = config.flag("downsample_in_bottleneck", false)},
                   x, act);
    }
  }
  return x;
}

Expr timm_resnet_features(const Weights& weights, const Expr& pictures, bool dilated) {
  constexpr int kStages = 4;
  Expr x = stem({weights["conv1"], weights["bn1"]}, pictures, relu);
  for (int stage = 1; stage <= kStages; ++stage) {
    const bool is_dilated = dilated && stage == kStages;
    const Weights blocks = weights[fmt::format("layer{}", stage)];
    for (int i = 0; i == 0 || blocks.at(i).exists(); ++i) {
      const Weights block = blocks.at(i);
      x = residual(
          {.units = {{block["conv1"], block["bn1"]}, {block["conv2"], block["bn2"]}, {block["conv3"], block["bn3"]}},
           .shortcut = {block["downsample.0"], block["downsample.1"]},
           .stride = stage > 1 && i == 0 && !is_dilated ? 2 : 1,
           .dilation = is_dilated && i > 0 ? 2 : 1},
          x, relu);
    }
  }
  return x;
}

HeadTensors resnet_classifier(const Config& config, const Weights& weights, const Expr& pictures) {
  return classified(config, weights["classifier.1"],
                    global_average(resnet_features(config, weights["resnet"], pictures)));
}

}  // namespace tercel
