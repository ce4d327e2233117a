#include "formats/transformers/architectures.h"

namespace tercel {
namespace {

class HgNet {
 public:
  explicit HgNet(const Config& config) : config_(config) {}

  Expr stem(const Weights& weights, const Expr& pictures) const {
    const std::vector<int> usual{2, 1, 1, 2, 1};
    if (config_.integers("stem_strides", usual) != usual) config_.refuse("Tercel imports only the usual stem_strides");
    const Margins after{{0, 0}, {1, 1}};
    const Expr x = padded(unit(weights["stem1"], pictures, 2), after);
    const Expr detail = unit(weights["stem2b"], padded(unit(weights["stem2a"], x), after));
    const Expr both = concat({max_pool(x, {.size = {2, 2}, .strides = {1, 1}}), detail}, 1);
    return unit(weights["stem4"], unit(weights["stem3"], both, 2));
  }

  Expr stage(const Weights& weights, Expr x) const {
    if (weights["downsample"].exists()) x = pair(weights["downsample"]).grouped(2)(x);
    for (bool is_first = true; const Weights& block : weights["blocks"].items()) {
      Exprs maps{x};
      for (const Weights& layer : block["layers"].items())
        maps.push_back(layer["conv1"].exists() ? light_unit(layer, maps.back()) : unit(layer, maps.back()));
      const Expr y = unit(block["aggregation.1"], unit(block["aggregation.0"], concat(maps, 1)));
      x = std::exchange(is_first, false) ? y : y + x;
    }
    return x;
  }

 private:
  static ConvNorm pair(const Weights& both) { return {both["convolution"], both["normalization"]}; }

  /// The small sizes learn a gain and a bias for each activation.
  Expr activated(const Weights& unit, const Expr& x) const {
    const Expr y = activation(config_, "hidden_act", "relu", x);
    const Weights affine = unit["lab"];
    return affine.exists() ? y * y.constant(affine.tensor("scale")) + y.constant(affine.tensor("bias")) : y;
  }

  Expr unit(const Weights& both, const Expr& x, std::int64_t stride = 1) const {
    return activated(both, pair(both)(x, stride));
  }

  Expr light_unit(const Weights& layer, const Expr& x) const {
    return activated(layer["conv2"], pair(layer["conv2"]).grouped()(pair(layer["conv1"])(x)));
  }

  const Config& config_;
};

}  // namespace

Exprs hgnet_stages(const Config& config, const Weights& weights, const Expr& pictures) {
  const HgNet network(config);
  const std::vector<int> strides = config.integers("stage_downsample_strides", {});
  if (std::ranges::count(strides, 2) != std::ssize(strides))
    config.refuse("Tercel imports only stage_downsample_strides of 2");
  Exprs stages{network.stem(weights["embedder"], pictures)};
  for (const Weights& stage : weights["encoder.stages"].items()) stages.push_back(network.stage(stage, stages.back()));
  return stages;
}

}  // namespace tercel
