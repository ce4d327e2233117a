#include "formats/transformers/architectures.h"

namespace tercel {

HeadTensors vit_classifier(const Config& config, const Weights& weights, const Pictures& pictures) {
  const Expr& batch = pictures.batch;
  const int width = config.count("hidden_size", 768);
  const auto epsilon = static_cast<float>(config.number("layer_norm_eps", 0, 1, 1e-12));
  const Weights embeddings = weights["vit.embeddings"];

  Convolution patches = embeddings["patch_embeddings.projection"].convolution(config.count("patch_size", 16));
  patches.padding = {0, 0};
  const Expr class_token = expand(batch.constant(embeddings.tensor("cls_token")), {size_of(batch, 0), 1, 1});
  Expr tokens =
      concat({class_token, tokens_of(patches(batch))}, 1) + batch.constant(embeddings.tensor("position_embeddings"));

  for (int i = 0; i < config.count("num_hidden_layers", 12); ++i) {
    const Weights layer = weights["vit.encoder.layer"].at(i);
    const Weights attention = layer["attention.attention"];
    const Expr before = layer["layernorm_before"].layer_norm(tokens, epsilon);
    const Expr attended = attend(attention["query"].linear(before), attention["key"].linear(before),
                                 attention["value"].linear(before), width, config.count("num_attention_heads", 12));
    tokens = tokens + layer["attention.output.dense"].linear(attended);
    const Expr hidden = layer["intermediate.dense"].linear(layer["layernorm_after"].layer_norm(tokens, epsilon));
    tokens = tokens + layer["output.dense"].linear(activation(config, "hidden_act", "gelu", hidden));
  }
  const Expr summary = weights["vit.layernorm"].layer_norm(slice(tokens, 1, 0, 1), epsilon);
  return classified(config, weights["classifier"], reshape(summary, {0, width}));
}

}  // namespace tercel
