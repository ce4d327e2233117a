#include <cmath>
#include <numbers>
#include "formats/transformers/architectures.h"

namespace tercel {
namespace {

/// Turns each pair of a head's channels by an angle that follows from the patch's place. Other tokens stay.
class Rotation {
 public:
  Rotation(const Expr& map, std::int64_t other_tokens, std::int64_t head_width, float base)
      : head_width_(head_width),
        angles_(angles_of(map, other_tokens, base)),
        cosines_(op("Cos", {angles_})),
        sines_(op("Sin", {angles_})) {}

  Expr operator()(const Expr& tokens) const {
    const Exprs pair = split_evenly(reshape(tokens, {0, 0, -1, head_width_}), 3, 2);
    return reshape(concat({pair[0] * cosines_ - pair[1] * sines_, pair[1] * cosines_ + pair[0] * sines_}, 3),
                   {0, 0, -1});
  }

 private:
  /// [tokens, 1, head_width / 2].
  Expr angles_of(const Expr& map, std::int64_t other_tokens, float base) const {
    std::vector<float> rates(head_width_ / 4);
    for (std::size_t i = 0; i < rates.size(); ++i)
      rates[i] =
          2 * std::numbers::pi_v<float> / std::pow(base, static_cast<float>(i) / static_cast<float>(rates.size()));
    const auto along = [&](const Expr& cells, int axis) {
      const Expr places = (cells + 0.5F) / to_float(size_of(map, axis)) * 2.0F - 1.0F;
      return reshape(places, {-1, 1, 1}) * map.constant(Tensor::of({std::ssize(rates)}, rates));
    };
    const Grid grid = grid_of(map);
    return op("Pad", {concat({along(grid.rows, 2), along(grid.columns, 3)}, 2), Index{other_tokens, 0, 0, 0, 0, 0}});
  }

  std::int64_t head_width_;
  Expr angles_;
  Expr cosines_;
  Expr sines_;
};

}  // namespace

Exprs dinov3_stages(const Config& config, const Weights& weights, const Expr& pictures) {
  const auto epsilon = static_cast<float>(config.number("layer_norm_eps", 0, 1, 1e-5));
  const std::int64_t width = weights["norm"].size(0);
  const std::int64_t heads = config.count("num_attention_heads", 6);
  const Weights embeddings = weights["embeddings"];
  const Expr map = embeddings["patch_embeddings"].patches()(pictures);
  Expr first = map.constant(embeddings.tensor("cls_token"));
  const std::int64_t registers = std::llround(config.number("num_register_tokens", 0, 1024, 0));
  if (registers > 0) first = concat({first, map.constant(embeddings.tensor("register_tokens"))}, 1);
  Expr tokens = concat({expand(first, {size_of(map, 0), 1, 1}), tokens_of(map)}, 1);
  const Rotation rotate(map, 1 + registers, width / heads,
                        static_cast<float>(config.number("rope_theta", 1, 1e9, 100)));

  Exprs stages{map};
  const std::vector<Weights> layers = weights.either("model.layer", "layer").items();
  for (const Weights& layer : layers) {
    const Weights attention = layer["attention"];
    Expr x = layer["norm1"].layer_norm(tokens, epsilon);
    x = attend(rotate(attention["q_proj"].linear(x)), rotate(attention["k_proj"].linear(x)),
               attention["v_proj"].linear(x), width, heads);
    tokens = tokens + attention["o_proj"].linear(x, layer["layer_scale1"].tensor("lambda1"));

    const Weights mlp = layer["mlp"];
    x = layer["norm2"].layer_norm(tokens, epsilon);
    const Expr hidden = activation(config, "hidden_act", "gelu", mlp.either("gate_proj", "up_proj").linear(x));
    tokens = tokens + mlp["down_proj"].linear(mlp["gate_proj"].exists() ? hidden * mlp["up_proj"].linear(x) : hidden,
                                              layer["layer_scale2"].tensor("lambda1"));

    const bool is_normalised = config.flag("apply_layernorm", true) || stages.size() == layers.size();
    const Expr patches = slice(is_normalised ? weights["norm"].layer_norm(tokens, epsilon) : tokens, 1, 1 + registers);
    stages.push_back(as_map(transpose(patches, {0, 2, 1}), map));
  }
  return stages;
}

}  // namespace tercel
