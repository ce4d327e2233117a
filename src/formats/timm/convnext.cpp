#include "formats/timm/architectures.h"

namespace tercel {
namespace {

constexpr float kEpsilon = 1e-6F;

/// Of the second version, on [batch, height, width, channels]: weighs each channel by its length beside the others'.
Expr timm_response_norm(const Weights& norm, const Expr& x) {
  const Expr lengths = op("Sqrt", {op("ReduceSum", {x * x, Index{1, 2}})});
  const Expr shares = lengths / (mean_along(lengths, {3}) + kEpsilon);
  return x * (shares * x.constant(norm.tensor("weight")) + 1.0F) + x.constant(norm.tensor("bias"));
}

Expr timm_convnext_block(const Weights& block, const Expr& x) {
  const Expr pixels = block["norm"].layer_norm(transpose(block["conv_dw"].grouped()(x), {0, 2, 3, 1}), kEpsilon);
  Expr hidden = gelu(block["mlp.fc1"].linear(pixels));
  if (block["mlp.grn"].exists()) hidden = timm_response_norm(block["mlp.grn"], hidden);
  return x + transpose(block["mlp.fc2"].linear(hidden, block.find("gamma")), {0, 3, 1, 2});
}

}  // namespace

Expr convnext_vectors(std::string_view /*name*/, const Weights& weights, const Pictures& pictures) {
  Expr x = weights["stem.1"].channel_norm(weights["stem.0"].patches()(pictures.batch), kEpsilon);
  for (const Weights& stage : weights["stages"].items()) {
    if (stage["downsample"].exists())
      x = stage["downsample.1"].patches()(stage["downsample.0"].channel_norm(x, kEpsilon));
    for (const Weights& block : stage["blocks"].items()) x = timm_convnext_block(block, x);
  }
  return weights["head.norm"].layer_norm(global_average(x), kEpsilon);
}

}  // namespace tercel
