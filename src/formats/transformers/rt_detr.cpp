#include <cmath>
#include "formats/network/queries.h"
#include "formats/transformers/architectures.h"

namespace tercel {
namespace {

struct Objects {
  Expr boxes;
  Expr logits;  ///< Of each class.
};

/// The layers of the decoder, which attend among the queries and then to the maps.
class QueryLayers {
 public:
  QueryLayers(const Config& config, Weights decoder, Exprs maps)
      : config_(config), decoder_(std::move(decoder)), maps_(std::move(maps)) {
    if (config.text("decoder_method", "default") != "default")
      config.refuse("Tercel imports only the default decoder_method");
    const std::vector<int> points = config.integers("decoder_n_points", {4});
    sampling_ = {.width = config.count("d_model", 256),
                 .heads = config.count("decoder_attention_heads", 8),
                 .points = points.size() == 1 ? Index(maps_.size(), points[0]) : Index(points.begin(), points.end()),
                 .reach = static_cast<float>(config.number("decoder_offset_scale", 0, 1e3, 0.5))};
  }

  Activation act() const {
    return [this](const Expr& x) { return activation(config_, "decoder_activation_function", "relu", x); };
  }

  Expr apply(std::int64_t index, Expr queries, const Expr& position, const Expr& boxes) const {
    const Weights layer = decoder_["layers"].at(index);
    queries = norm(layer["self_attn_layer_norm"],
                   queries + rt_detr_attention(layer, queries, position, static_cast<int>(sampling_.heads)));
    const Expr seen = sampled(layer["encoder_attn"], queries + position, boxes);
    if (const Weights gateway = layer["gateway"]; gateway.exists()) {
      const Exprs gates = split_evenly(sigmoid(gateway["gate"].linear(concat({queries, seen}, 2))), 2, 2);
      queries = norm(gateway["norm"], gates[0] * queries + gates[1] * seen);
    } else {
      queries = norm(layer["encoder_attn_layer_norm"], queries + seen);
    }
    return norm(layer["final_layer_norm"], queries + rt_detr_feed_forward(layer, queries, act()));
  }

 private:
  /// DEIMv2 only divides by the root of the mean square, and has no bias.
  Expr norm(const Weights& weights, const Expr& x) const {
    if (weights.find("bias"))
      return weights.layer_norm(x, static_cast<float>(config_.number("layer_norm_eps", 0, 1, 1e-5)));
    return x / op("Sqrt", {mean_along(x * x, {2}) + 1e-6F}) * x.constant(weights.tensor("weight"));
  }

  /// D-FINE samples the maps as they are.
  Expr sampled(const Weights& attention, const Expr& queries, const Expr& boxes) const {
    const bool projects = attention["value_proj"].exists();
    Exprs values;
    for (const Expr& map : maps_) values.push_back(projects ? attention["value_proj"].pointwise()(map) : map);
    const Expr mixed = sample_around(boxes, attention["sampling_offsets"].linear(queries),
                                     attention["attention_weights"].linear(queries), values, sampling_);
    return projects ? attention["output_proj"].linear(mixed) : mixed;
  }

  const Config& config_;
  Weights decoder_;
  Exprs maps_;
  Sampling sampling_;
};

/// The decoder's heads are tied to the model's, and saved under one of their two names. One that all layers share is
/// saved once.
Weights head_of(const Config& config, const Weights& weights, const std::string& name, int layer) {
  const Weights heads = weights.either("model.decoder." + name, name);
  for (int i = 0;
       !heads.at(layer).exists() && config.flag("share_bbox_head", false) && i < config.count("decoder_layers", 6);
       ++i) {
    if (heads.at(i).exists()) return heads.at(i);
  }
  return heads.at(layer);
}

/// RT-DETR moves each box a little in each layer.
Objects refine_boxes(const Config& config, const Weights& weights, const QueryLayers& layers, Expr queries,
                     Expr boxes) {
  GraphBuilder& builder = queries.builder();
  const Activation position = weights["model.decoder.query_pos_head"].perceptron(builder);
  const int count = config.count("decoder_layers", 6);
  for (int i = 0; i < count; ++i) {
    queries = layers.apply(i, queries, position(boxes), boxes);
    boxes = sigmoid(head_of(config, weights, "bbox_embed", i).perceptron(builder)(queries) + logit(boxes));
  }
  return {boxes, head_of(config, weights, "class_embed", count - 1).linear(queries)};
}

/// What each of D-FINE's bins adds to the distance from a box's centre to a side, in the box's sides: [bins + 1, 1].
Tensor bin_values(const Weights& decoder, int bins) {
  const auto magnitude = [&](std::string_view name) {
    return std::abs(decoder.tensor(name).elements<const float>()[0]);
  };
  const float scale = magnitude("reg_scale");
  const float bound = magnitude("up") * scale;
  const int middle = bins / 2;
  std::vector<float> values;
  for (int bin = -middle; bin <= middle; ++bin) {
    const float share = static_cast<float>(std::abs(bin)) / static_cast<float>(middle - 1);
    const float value = std::abs(bin) == middle ? 2 * bound : std::pow(bound + 1, share) - 1;
    values.push_back((bin < 0 ? -value : value) / scale);
  }
  return Tensor::of({std::ssize(values), 1}, values);
}

/// D-FINE keeps the first layer's boxes, and sharpens a distribution for each of their sides. How peaked those are
/// then adds to the scores.
Objects refine_sides(const Config& config, const Weights& weights, const QueryLayers& layers, Expr queries,
                     Expr boxes) {
  GraphBuilder& builder = queries.builder();
  const Weights decoder = weights["model.decoder"];
  const int last = config.count("decoder_layers", 6) - 1;
  if (const double used = config.number("eval_idx", -1e3, 1e3, -1); used != -1 && used != last)
    config.refuse("Tercel imports only an eval_idx of -1");
  const Activation position =
      decoder["query_pos_head"].perceptron(builder, config.text("model_type") == "deimv2" ? layers.act() : relu);
  const Expr values = queries.constant(bin_values(decoder, config.count("max_num_bins", 32)));

  Exprs first;  // Centres, and sizes.
  Expr sides = boxes;
  Expr chances = boxes;
  for (int i = 0; i <= last; ++i) {
    const Expr before = queries;
    queries = layers.apply(i, queries, clip(position(boxes), -10, 10), boxes);
    if (i == 0)
      first = split_evenly(sigmoid(decoder["pre_bbox_head"].perceptron(builder)(queries) + logit(boxes)), 2, 2);
    const Activation head = head_of(config, weights, "bbox_embed", i).perceptron(builder);
    sides = i == 0 ? head(queries) : head(queries + before) + sides;
    chances = softmax(reshape(sides, {0, 0, 4, -1}), -1);
    const Exprs reach = split_evenly(reshape(matmul(chances, values), {0, 0, 4}) + 0.5F, 2, 2);
    boxes = boxes_between(first[0] - reach[0] * first[1], first[0] + reach[1] * first[1]);
  }
  const Expr peaks = top(chances, config.count("top_prob_values", 4)).values;
  const Expr summary = reshape(concat({peaks, mean_along(peaks, {3})}, 3), {0, 0, -1});
  const Expr quality = decoder["lqe_layers"].at(last)["reg_conf"].perceptron(builder)(summary);
  return {boxes, head_of(config, weights, "class_embed", last).linear(queries) + quality};
}

}  // namespace

Expr rt_detr_attention(const Weights& layer, const Expr& tokens, const std::optional<Expr>& position, int heads) {
  const Weights own = layer["self_attn"];
  const Expr placed = position ? tokens + *position : tokens;
  return own.either("out_proj", "o_proj")
      .linear(attend(own["q_proj"].linear(placed), own["k_proj"].linear(placed), own["v_proj"].linear(tokens),
                     own["q_proj"].size(0), heads));
}

Expr rt_detr_feed_forward(const Weights& layer, const Expr& tokens, const Activation& act) {
  const Weights mlp = layer["mlp"];
  if (mlp["layers"].exists()) return mlp.perceptron(tokens.builder(), act)(tokens);
  if (mlp["gate_proj"].exists())
    return mlp["down_proj"].linear(silu(mlp["gate_proj"].linear(tokens)) * mlp["up_proj"].linear(tokens));
  return layer.either("fc2", "mlp.fc2").linear(act(layer.either("fc1", "mlp.fc1").linear(tokens)));
}

HeadTensors rt_detr_detector(const Config& config, const Weights& weights, const Pictures& pictures) {
  if (config.flag("learn_initial_query", false) || !config.flag("with_box_refine", true))
    config.refuse("Tercel imports only models with with_box_refine, and without learn_initial_query");
  const Weights model = weights["model"];
  const Exprs maps = rt_detr_pyramid(config, model, pictures.batch);
  Exprs tokens;
  for (const Expr& map : maps) tokens.push_back(tokens_of(map));

  const Proposals proposals = propose_boxes(maps);
  const Expr features =
      model["enc_output.1"].layer_norm(model["enc_output.0"].linear(concat(tokens, 1) * proposals.valid),
                                       static_cast<float>(config.number("layer_norm_eps", 0, 1, 1e-5)));
  const Expr chosen = likeliest_tokens(model["enc_score_head"].linear(features), config.count("num_queries", 300));
  const Expr queries = take_rows(features, chosen);
  const Expr boxes = sigmoid(model["enc_bbox_head"].perceptron(queries.builder())(queries) +
                             op("Gather", {proposals.logits(), chosen}));

  const QueryLayers layers(config, model["decoder"], maps);
  const auto refine = model["decoder.pre_bbox_head"].exists() ? refine_sides : refine_boxes;
  const Objects found = refine(config, weights, layers, queries, boxes);
  const std::int64_t classes = model["enc_score_head"].size(0);
  return {{best_pairs(found.boxes, sigmoid(found.logits), classes, size_of(boxes, 1)).rows}, query_layout(classes)};
}

}  // namespace tercel
