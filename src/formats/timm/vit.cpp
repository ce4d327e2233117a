#include "formats/timm/architectures.h"

namespace tercel {

Expr timm_vit_vectors(std::string_view name, const Weights& weights, const Pictures& pictures) {
  constexpr float kVitEpsilon = 1e-6F;
  const Convolution patches = weights["patch_embed.proj"].patches();
  const std::int64_t width = patches.weights.shape()[0];
  const std::int64_t head_width = name.find("huge") == std::string_view::npos ? 64 : 80;
  const Expr& batch = pictures.batch;
  const Expr class_token = expand(batch.constant(weights.tensor("cls_token")), {size_of(batch, 0), 1, 1});
  Expr tokens = concat({class_token, tokens_of(patches(batch))}, 1) + batch.constant(weights.tensor("pos_embed"));

  for (const Weights& block : weights["blocks"].items()) {
    const Weights all = block["attn.qkv"];
    const Expr attended =
        attend_with(all.tensor("weight"), all.tensor("bias"), Exprs(3, block["norm1"].layer_norm(tokens, kVitEpsilon)),
                    width, width / head_width);
    tokens = tokens + block["attn.proj"].linear(attended);
    tokens =
        tokens + block["mlp.fc2"].linear(gelu(block["mlp.fc1"].linear(block["norm2"].layer_norm(tokens, kVitEpsilon))));
  }
  return reshape(weights["norm"].layer_norm(slice(tokens, 1, 0, 1), kVitEpsilon), {0, width});
}

}  // namespace tercel
