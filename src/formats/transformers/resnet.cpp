#include "formats/named/resnets.h"
#include "formats/transformers/architectures.h"

namespace tercel {
namespace {

ConvNorm unit(const Weights& both) { return {both["convolution"], both["normalization"]}; }

Activation activation_of(const Config& config) {
  return [&config](const Expr& x) { return activation(config, "hidden_act", "relu", x); };
}

/// `pools` says that the shortcut averages before its convolution.
Expr block_of(const Config& config, const Weights& block, const Expr& x, bool shrinks, bool pools) {
  return residual_block({.units = {unit(block["layer.0"]), unit(block["layer.1"]), unit(block["layer.2"])},
                         .shortcut = unit(block[pools ? "shortcut.1" : "shortcut"]),
                         .stride = shrinks ? 2 : 1,
                         .strides_first = config.flag("downsample_in_bottleneck", false),
                         .shortcut_pools = pools},
                        x, activation_of(config));
}

}  // namespace

Expr resnet_features(const Config& config, const Weights& weights, const Expr& pictures) {
  const Activation act = activation_of(config);
  Expr x = halved_by_pool(act(unit(weights["embedder.embedder"])(pictures, 2)));
  const Weights stages = weights["encoder.stages"];
  for (int stage = 0; stages.at(stage).exists(); ++stage) {
    const bool shrinks = stage > 0 || config.flag("downsample_in_first_stage", false);
    const Weights blocks = stages.at(stage)["layers"];
    for (int i = 0; blocks.at(i).exists(); ++i)
      x = block_of(config, blocks.at(i), x, shrinks && i == 0, /*pools=*/false);
  }
  return x;
}

Exprs rt_detr_resnet_stages(const Config& config, const Weights& weights, const Expr& pictures) {
  const Activation act = activation_of(config);
  Expr x = pictures;
  for (int i = 0; i < 3; ++i) x = act(unit(weights["embedder.embedder"].at(i))(x, i == 0 ? 2 : 1));
  Exprs stages{x = halved_by_pool(x)};
  for (const Weights& stage : weights["encoder.stages"].items()) {
    bool shrinks = stages.size() > 1 || config.flag("downsample_in_first_stage", false);
    for (const Weights& block : stage["layers"].items())
      x = block_of(config, block, x, std::exchange(shrinks, false), block["shortcut.1"].exists());
    stages.push_back(x);
  }
  return stages;
}

HeadTensors resnet_classifier(const Config& config, const Weights& weights, const Pictures& pictures) {
  return classified(config, weights["classifier.1"],
                    global_average(resnet_features(config, weights["resnet"], pictures.batch)));
}

}  // namespace tercel
