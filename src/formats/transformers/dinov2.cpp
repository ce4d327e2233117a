#include "formats/named/dinov2.h"
#include "formats/transformers/architectures.h"

namespace tercel {
namespace {

Expr tokens_by(const Config& config, const Weights& weights, const Pictures& pictures) {
  if (config.text("hidden_act", "gelu") != "gelu") config.refuse("Tercel imports DINOv2 only with the hidden_act gelu");
  return dinov2_tokens(weights, pictures,
                       {.heads = config.count("num_attention_heads", 12),
                        .epsilon = static_cast<float>(config.number("layer_norm_eps", 0, 1, 1e-6)),
                        .antialiases_positions = config.text("model_type") == "dinov2_with_registers"});
}

Expr class_token(const Expr& tokens) { return op("Flatten", {slice(tokens, 1, 0, 1)}); }

}  // namespace

HeadTensors dinov2_embedder(const Config& config, const Weights& weights, const Pictures& pictures) {
  return as_embedding(class_token(tokens_by(config, weights, pictures)), weights["layernorm"].size(0));
}

HeadTensors dinov2_classifier(const Config& config, const Weights& weights, const Pictures& pictures) {
  const Expr tokens = tokens_by(config, weights["dinov2"], pictures);
  const Expr mean_patch = op("Flatten", {mean_along(slice(tokens, 1, 1), {1})});
  return classified(config, weights["classifier"], concat({class_token(tokens), mean_patch}, 1));
}

}  // namespace tercel
