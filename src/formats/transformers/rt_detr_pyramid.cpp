#include <fmt/core.h>
#include <cmath>
#include "formats/named/resnets.h"
#include "formats/network/queries.h"
#include "formats/transformers/architectures.h"

namespace tercel {
namespace {

ConvNorm pair(const Weights& both) { return {both.either("conv", "0"), both.either("norm", "1")}; }

Exprs backbone_stages(const Config& config, const Weights& model, const Expr& pictures) {
  const std::string type = config.text("model_type");
  const Weights weights =
      model["conv_encoder"].exists() ? model["conv_encoder"].either("model", "backbone") : model["backbone.model"];
  if (type == "rt_detr_resnet") return rt_detr_resnet_stages(config, weights, pictures);
  if (type == "hgnet_v2") return hgnet_stages(config, weights, pictures);
  if (type == "dinov3_vit") return dinov3_stages(config, weights, pictures);
  config.refuse(fmt::format("it is '{}', and Tercel imports rt_detr_resnet, hgnet_v2 and dinov3_vit", type));
}

/// The maps that the backbone's `out_indices` name.
Exprs backbone_maps(const Config& config, const Weights& model, const Expr& pictures) {
  const Exprs stages = backbone_stages(config, model, pictures);
  Exprs maps;
  for (const int index : config.integers("out_indices", {2, 3, 4})) {
    if (std::cmp_greater_equal(index, stages.size()) || index < -std::ssize(stages))
      config.refuse("out_indices names no stage");
    maps.push_back(stages[index < 0 ? index + std::ssize(stages) : index]);
  }
  if (maps.empty()) config.refuse("out_indices names no stage");
  return maps;
}

/// A vision transformer's maps all have one size, so DEIMv2 resizes them, and adds detail from a few convolutions.
Exprs with_detail(const Weights& encoder, const Exprs& maps, const Expr& pictures) {
  const Weights adapter = encoder["spatial_tuning_adapter"];
  Expr detail = halved_by_pool(gelu(pair(adapter["stem_conv"])(pictures, 2)));
  Exprs fused;
  for (const Expr& map : maps) {
    detail = pair(adapter[fmt::format("conv{}", fused.size() + 2)])(fused.empty() ? detail : gelu(detail), 2);
    const Expr resized = resize_to(map, size_of(detail, 2), size_of(detail, 3), "linear");
    fused.push_back(pair(encoder["fusion_proj"].at(std::ssize(fused)))(concat({resized, detail}, 1)));
  }
  return fused;
}

/// [pixels, width]: the sines and then the cosines of the row, and the same of the column.
Expr pyramid_position_code(const Expr& map, std::int64_t width, double temperature) {
  std::vector<float> rates(width / 4);
  for (std::size_t i = 0; i < rates.size(); ++i)
    rates[i] = static_cast<float>(std::pow(temperature, -static_cast<double>(i) / static_cast<double>(rates.size())));
  return pixel_code(map, rates);
}

/// Mixes the levels of a pyramid. The names of its layers tell the generations apart.
class Mixer {
 public:
  Mixer(const Config& config, Weights encoder) : config_(config), encoder_(std::move(encoder)) {}

  Exprs mixed(Exprs maps) const {
    const Weights attention = encoder_.either("aifi", "encoder");
    for (std::int64_t i = 0; const int level : config_.integers("encode_proj_layers", {2})) {
      if (!attention.exists()) break;
      if (level < 0 || level >= std::ssize(maps)) config_.refuse("encode_proj_layers names no level");
      maps[level] = attended(attention.at(i++), maps[level]);
    }
    const bool is_first_generation = encoder_["downsample_convs.0.conv"].exists();
    const std::int64_t top = std::ssize(maps) - 1;
    for (std::int64_t i = 0; i < top; ++i) {
      Expr& upper = maps[top - i];
      upper = pair(encoder_["lateral_convs"].at(i))(upper);
      if (is_first_generation) upper = act(upper);
      maps[top - i - 1] =
          block(encoder_["fpn_blocks"].at(i), fused(resize_by(upper, 2, 2, "nearest"), maps[top - i - 1]));
    }
    for (std::int64_t i = 0; i < top; ++i) {
      const Weights down = encoder_["downsample_convs"].at(i);
      const Expr lower =
          is_first_generation ? unit(down, maps[i], 2) : pair(down["conv2"]).grouped(2)(pair(down["conv1"])(maps[i]));
      maps[i + 1] = block(encoder_["pan_blocks"].at(i), fused(lower, maps[i + 1]));
    }
    return maps;
  }

  /// The smallest sizes of DEIMv2 make two levels from one.
  Exprs mixed_lightly(const Expr& map) const {
    const auto halved = [&](std::string_view name, const Expr& x) {
      return unit(encoder_[name], average_pool(x, {.size = {3, 3}, .strides = {2, 2}, .padding = {1, 1}}));
    };
    const Expr fine = pair(encoder_["input_proj.0"])(map);
    Expr coarse = halved("down_conv1", fine);
    coarse = unit(encoder_["bi_fusion_conv"], coarse + op("GlobalAveragePool", {coarse}));
    const Expr first = block(encoder_["fpn_block"], fine + resize_by(coarse, 2, 2, "nearest"));
    return {first, block(encoder_["pan_block"], coarse + halved("down_conv2", first))};
  }

 private:
  Expr act(const Expr& x) const { return activation(config_, "activation_function", "silu", x); }
  Expr unit(const Weights& both, const Expr& x, std::int64_t stride = 1) const { return act(pair(both)(x, stride)); }
  Expr unit_if_any(const Weights& both, const Expr& x) const { return both.exists() ? unit(both, x) : x; }

  Expr fused(const Expr& a, const Expr& b) const {
    const bool adds = config_.text("model_type") == "deimv2" && config_.text("encoder_fuse_op", "sum") == "sum";
    return adds ? a + b : concat({a, b}, 1);
  }

  Expr attended(const Weights& stack, const Expr& map) const {
    const auto epsilon = static_cast<float>(config_.number("layer_norm_eps", 0, 1, 1e-5));
    const bool norms_first = config_.flag("normalize_before", false);
    std::optional<Expr> position;
    if (config_.find("eval_size") == nullptr) {
      position = pyramid_position_code(map, config_.count("encoder_hidden_dim", 256),
                                       config_.number("positional_encoding_temperature", 1, 1e9, 10000));
    }
    Expr tokens = tokens_of(map);
    for (const Weights& layer : stack["layers"].items()) {
      const Weights first_norm = layer["self_attn_layer_norm"];
      const Weights last_norm = layer["final_layer_norm"];
      tokens = tokens + rt_detr_attention(layer, norms_first ? first_norm.layer_norm(tokens, epsilon) : tokens,
                                          position, config_.count("encoder_attention_heads", 8));
      tokens = (norms_first ? last_norm : first_norm).layer_norm(tokens, epsilon);
      tokens = tokens + rt_detr_feed_forward(layer, tokens, [&](const Expr& x) {
                 return activation(config_, "encoder_activation_function", "gelu", x);
               });
      if (!norms_first) tokens = last_norm.layer_norm(tokens, epsilon);
    }
    return as_map(transpose(tokens, {0, 2, 1}), map);
  }

  /// Each adds a 3x3 and a 1x1 convolution, which fold into one.
  Expr bottlenecks(const Weights& weights, Expr x) const {
    for (std::int64_t i = 0; weights["bottlenecks"].at(i).exists(); ++i) {
      Convolution both = pair(weights["bottlenecks"].at(i)["conv1"]).folded();
      both.absorb(pair(weights["bottlenecks"].at(i)["conv2"]).folded());
      x = act(both(x));
    }
    return x;
  }

  /// Adds a deep branch to a shallow one.
  Expr two_branches(const Weights& weights, const Expr& x) const {
    if (config_.text("model_type") != "deimv2")
      return unit_if_any(weights["conv3"], bottlenecks(weights, unit(weights["conv1"], x)) + unit(weights["conv2"], x));
    const Exprs halves = split_evenly(unit(weights["conv1"], x), 1, 2);
    return unit_if_any(weights["conv2"], halves[0] + bottlenecks(weights, halves[1]));
  }

  Expr block(const Weights& weights, const Expr& x) const {
    if (!weights["csp_rep1"].exists()) return two_branches(weights, x);
    const bool has_own_units = weights["conv4"].exists();
    Exprs maps = split_evenly(unit(weights["conv1"], x), 1, 2);
    for (const int i : {1, 2}) {
      const Expr y = two_branches(weights[fmt::format("csp_rep{}", i)], maps.back());
      maps.push_back(has_own_units ? unit(weights[fmt::format("conv{}", i + 1)], y) : y);
    }
    return unit(weights[has_own_units ? "conv4" : "conv2"], concat(maps, 1));
  }

  const Config& config_;
  Weights encoder_;
};

Exprs projected(const Weights& projections, Exprs maps) {
  for (std::int64_t level = 0; level < std::ssize(maps); ++level) {
    if (projections.at(level).exists()) maps[level] = pair(projections.at(level))(maps[level]);
  }
  return maps;
}

}  // namespace

Exprs rt_detr_pyramid(const Config& config, const Weights& model, const Expr& pictures) {
  if (config.number("batch_norm_eps", 0, 1, 1e-5) != 1e-5)
    config.refuse("Tercel imports only a batch_norm_eps of 1e-5");
  if (config.find("backbone_config") == nullptr) config.refuse("Tercel imports only a backbone in backbone_config");
  Exprs maps = backbone_maps(config["backbone_config"], model, pictures);
  maps = model["conv_encoder.fusion_proj"].exists()
             ? with_detail(model["conv_encoder"], maps, pictures)
             : projected(model.either("encoder_input_proj", "conv_encoder.encoder_input_proj"), maps);
  const Mixer mixer(config, model["encoder"]);
  maps = config.text("encoder_type") == "lite" ? mixer.mixed_lightly(maps.front()) : mixer.mixed(maps);
  if (config.count("num_feature_levels", 3) > std::ssize(maps))
    config.refuse("num_feature_levels is more than its encoder gives, which Tercel does not import");
  return projected(model["decoder_input_proj"], maps);
}

}  // namespace tercel
