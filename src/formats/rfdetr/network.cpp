#include "formats/rfdetr/network.h"
#include "base/error.h"
#include "formats/named/dinov2.h"
#include "formats/network/queries.h"

namespace tercel {
namespace {

std::int64_t given_or(int given, std::int64_t usual) { return given > 0 ? given : usual; }

/// Makes the decoder's maps from the backbone's, which all have one size.
Exprs project(const Weights& projector, const Exprs& features, float epsilon) {
  const auto unit = [&](const Weights& both, const Expr& x, std::int64_t stride = 1) {
    return both["bn"].channel_norm(both["conv"].convolution(stride)(x), epsilon);
  };
  const auto resampled = [&](const Weights& step, const Expr& x) {
    if (!step.exists()) return x;
    if (step["conv"].exists()) return relu(unit(step, x, 2));
    return op("ConvTranspose", {x, x.constant(step.tensor("weight")), x.constant(step.tensor("bias"))},
              {integers_attribute("kernel_shape", {2, 2}), integers_attribute("strides", {2, 2})});
  };
  Exprs maps;
  for (const Weights& stage : projector["stages"].items()) {
    const Weights steps = projector["stages_sampling"].at(std::ssize(maps));
    Exprs inputs;
    for (const Expr& feature : features) inputs.push_back(resampled(steps.at(std::ssize(inputs)).at(0), feature));
    Exprs parts = split_evenly(silu(unit(stage["0.cv1"], concat(inputs, 1))), 1, 2);
    for (const Weights& pair : stage["0.m"].items())
      parts.push_back(silu(unit(pair["cv2"], silu(unit(pair["cv1"], parts.back())))));
    maps.push_back(stage.at(1).channel_norm(silu(unit(stage["0.cv2"], concat(parts, 1))), epsilon));
  }
  return maps;
}

/// A change is a shift in the box's own sides, and the logarithm of a scale.
Expr moved_by(const Expr& change, const Expr& boxes) {
  const Exprs delta = split_evenly(change, -1, 2);
  const Exprs box = split_evenly(boxes, -1, 2);
  return concat({delta[0] * box[1] + box[0], op("Exp", {delta[1]}) * box[1]}, 2);
}

/// Training has several groups of queries, and inference only the first.
Expr first_group(const Weights& table, std::int64_t queries, const Expr& beside) {
  const std::int64_t width = table.size(1);
  const Tensor all = table.tensor("weight");
  if (table.size(0) < queries) fail(ErrorKind::model, "its tables of queries differ in length");
  return beside.constant(Tensor::of({1, queries, width}, all.elements<const float>().first(queries * width)));
}

Expr first_boxes(const Weights& weights, const Exprs& maps, std::int64_t queries, bool shuns_border) {
  constexpr float kShunned = -1e4F;
  const Weights transformer = weights["transformer"];
  Exprs tokens;
  for (const Expr& map : maps) tokens.push_back(tokens_of(map));
  const Proposals proposals = propose_boxes(maps);
  const Expr features = transformer["enc_output_norm.0"].layer_norm(
      transformer["enc_output.0"].linear(concat(tokens, 1) * proposals.valid));
  Expr logits = transformer["enc_out_class_embed.0"].linear(features);
  if (shuns_border) logits = logits + (1.0F - proposals.valid) * kShunned;
  const Expr chosen = likeliest_tokens(logits, queries);
  const Expr change = transformer["enc_out_bbox_embed.0"].perceptron(features.builder())(take_rows(features, chosen));
  const Expr boxes = moved_by(change, op("Gather", {proposals.boxes * proposals.valid, chosen}));
  return moved_by(first_group(weights["refpoint_embed"], queries, boxes), boxes);
}

Expr decode(const Weights& decoder, Expr queries, const Expr& boxes, const Exprs& maps,
            const RfDetrSettings& settings) {
  const std::int64_t width = decoder["norm"].size(0);
  const Expr rows_first = op("Gather", {boxes, Index{1, 0, 2, 3}}, {integer_attribute("axis", 2)});
  const Expr position = decoder["ref_point_head"].perceptron(boxes.builder())(
      reshape(sine_code(rows_first, 3, width / 2), {0, 0, 2 * width}));
  const std::int64_t heads = given_or(settings.cross_heads, std::max<std::int64_t>(width / 16, 1));
  for (const Weights& layer : decoder["layers"].items()) {
    const Weights among = layer["self_attn"];
    const Expr placed = queries + position;
    const Expr attended = attend_with(among.tensor("in_proj_weight"), among.tensor("in_proj_bias"),
                                      {placed, placed, queries}, width, given_or(settings.self_heads, width / 32));
    queries = layer["norm1"].layer_norm(queries + among["out_proj"].linear(attended));

    const Weights across = layer["cross_attn"];
    const Expr asking = queries + position;
    Exprs values;
    for (const Expr& map : maps) values.push_back(across["value_proj"].pointwise()(map));
    const Index points(maps.size(), across["attention_weights"].size(0) / heads / std::ssize(maps));
    const Expr sampled = sample_around(boxes, across["sampling_offsets"].linear(asking),
                                       across["attention_weights"].linear(asking), values, {width, heads, points});
    queries = layer["norm2"].layer_norm(queries + across["output_proj"].linear(sampled));
    queries = layer["norm3"].layer_norm(queries + layer["linear2"].linear(relu(layer["linear1"].linear(queries))));
  }
  return decoder["norm"].layer_norm(queries);
}

/// [batch, queries, height, width], as logits.
Expr masks_of(const Weights& head, const Expr& features, const Expr& queries, Size size) {
  Expr map = resize_to(features, size.height, size.width, "linear");
  for (const Weights& block : head["blocks"].items()) {
    const Expr pixels = block["norm"].layer_norm(transpose(block["dwconv"].grouped()(map), {0, 2, 3, 1}), 1e-6F);
    map = map + transpose(gelu(block["pwconv1"].linear(pixels)), {0, 3, 1, 2});
  }
  const Weights mlp = head["query_features_block"];
  const Expr refined =
      queries + mlp["layers.2"].linear(gelu(mlp["layers.0"].linear(mlp["norm_in"].layer_norm(queries))));
  const Expr pixels = reshape(head["spatial_features_proj"].convolution()(map), {0, 0, -1});
  const Expr logits = matmul(head["query_features_proj"].linear(refined), pixels) + map.constant(head.tensor("bias"));
  return reshape(logits, {0, 0, size.height, size.width});
}

}  // namespace

HeadTensors rf_detr_network(const Weights& weights, const Pictures& pictures, const RfDetrSettings& settings) {
  const Weights backbone = weights["backbone.0.encoder.encoder"];
  const Dinov2Settings encoder{
      .heads = static_cast<int>(given_or(settings.backbone_heads, backbone["layernorm"].size(0) / 64)),
      .antialiases_positions = true,
      .windows = settings.windows};
  const Exprs maps = project(weights["backbone.0.projector"], dinov2_maps(backbone, pictures, encoder, settings.depths),
                             settings.projector_epsilon);

  const std::int64_t count = weights["query_feat"].size(0) / std::ssize(weights["transformer.enc_output"].items());
  const Expr start = first_boxes(weights, maps, count, settings.shuns_border);
  const Expr learnt = expand(first_group(weights["query_feat"], count, start), {size_of(start, 0), 1, 1});
  const Expr queries = decode(weights["transformer.decoder"], learnt, start, maps, settings);

  const Expr boxes = moved_by(weights["bbox_embed"].perceptron(start.builder())(queries), start);
  const std::int64_t classes = given_or(settings.classes, weights["class_embed"].size(0));
  const Expr scores = sigmoid(slice(weights["class_embed"].linear(queries), 2, 0, classes));
  const QueryChoice best = best_pairs(settings.clips_boxes ? clipped_to_picture(boxes) : boxes, scores, classes,
                                      std::min(given_or(settings.selected, count), count * classes));
  const Weights mask_head = weights["segmentation_head"];
  if (!mask_head.exists()) return {{best.rows}, query_layout(classes)};
  const Size coarse{pictures.size.width / settings.mask_stride, pictures.size.height / settings.mask_stride};
  const Expr masks = masks_of(mask_head, maps.front(), queries, coarse);
  return {{best.rows_for(masks), masks}, query_layout(classes, count)};
}

}  // namespace tercel
