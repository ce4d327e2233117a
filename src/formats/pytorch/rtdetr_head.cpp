// RT-DETR's decoder. Boxes here are [batch, queries, 4]: centre and size, in 0..1.

#include <cmath>

#include "formats/network/network.h"
#include "formats/pytorch/heads.h"
#include "formats/pytorch/modules.h"

namespace tercel {
namespace {

Expr logit(const Expr& x) {
  constexpr float kNearest = 1e-5F;
  return op("Log", {clip(x, kNearest, 1) / clip(1.0F - x, kNearest, 1)});
}

struct Anchors {
  Expr logits;  ///< [pixels, 4].
  Expr valid;   ///< [pixels, 1]: 1, or 0 at the very border.
};

Anchors place_anchors(const Exprs& maps) {
  constexpr float kMargin = 0.01F;
  constexpr float kSaturated = 1e4F;  // Its sigmoid is 1, like that of infinity, and it fits a float16.
  Exprs levels;
  for (const Expr& map : maps) {
    const Grid grid = grid_of(map);
    const auto center = [&](const Expr& cells, int axis) {
      return reshape((cells + 0.5F) / to_float(size_of(map, axis)), {-1, 1});
    };
    const Expr centers = join({center(grid.columns, 3), center(grid.rows, 2)});
    levels.push_back(
        join({centers, expand(std::ldexp(0.05F, static_cast<int>(levels.size())), {op("Shape", {centers})})}));
  }
  const Expr boxes = concat(levels, 0);
  const Expr inside = to_float(op("And", {boxes > kMargin, boxes < 1 - kMargin}));
  const Expr valid = op("ReduceMin", {inside}, {integers_attribute("axes", {1})});
  return {op("Where", {valid > 0.5F, logit(boxes), kSaturated}), valid};
}

/// Each query mixes a few points of each level, sampled around its box.
Expr deformable_attention(const Part& m, const Expr& queries, const Expr& boxes, const Exprs& maps) {
  const std::int64_t width = m.integer("d_model", 1);
  const std::int64_t heads = m.integer("n_heads", 1);
  const std::int64_t points = m.integer("n_points", 1);
  const std::int64_t levels = std::ssize(maps);
  const Expr count = size_of(queries, 1);
  // To [batch * heads, queries, ...], so that each head samples its own channels.
  const auto by_head = [&](const Expr& x, std::int64_t each) {
    return reshape(transpose(reshape(x, {0, 0, heads, each}), {0, 2, 1, 3}), {-1, count, each});
  };

  const Exprs box = split_evenly(reshape(boxes, {0, 0, 1, 4}), 3, 2);
  const Expr offsets = reshape(m["sampling_offsets"](queries), {0, 0, -1, 2});
  const Expr places = box[0] + offsets / static_cast<float>(points) * box[1] * 0.5F;
  const Expr grids = reshape(by_head(places * 2.0F - 1.0F, levels * points * 2), {0, 0, -1, 2});
  const Expr weights = softmax(by_head(m["attention_weights"](queries), levels * points), -1);

  const Tensor projection = m["value_proj"].tensor("weight").reshaped({width, width, 1, 1});
  const Expr shared_weights = queries.constant(projection);
  const Expr shared_bias = queries.constant(m["value_proj"].tensor("bias"));
  Exprs samples;
  for (std::int64_t level = 0; level < levels; ++level) {
    const Expr values = op("Conv", {maps[level], shared_weights, shared_bias});
    samples.push_back(op("GridSample", {reshape(values, {-1, width / heads, slice(op("Shape", {values}), 0, 2)}),
                                        slice(grids, 2, level * points, (level + 1) * points)}));
  }
  const Expr weighted = concat(samples, 3) * unsqueeze(weights, 1);
  const Expr mixed = reshape(op("ReduceSum", {weighted, 3}), {-1, width, count});
  return m["output_proj"](transpose(mixed, {0, 2, 1}));
}

Expr decoder_layer(const Part& m, Expr queries, const Expr& position, const Expr& boxes, const Exprs& maps) {
  queries = m["norm1"](queries + self_attention(m["self_attn"], queries, position));
  queries = m["norm2"](queries + deformable_attention(m["cross_attn"], queries + position, boxes, maps));
  return m["norm3"](queries + m["linear2"](m["act"](m["linear1"](queries))));
}

/// The best pairs of a query and a class.
Expr best_rows(const Expr& boxes, const Expr& scores, std::int64_t classes) {
  const Ranked best = top(reshape(scores, {0, -1}), size_of(scores, 1));
  const Expr query = best.indices / classes;
  const Expr label = best.indices - query * classes;
  return detr_rows(take_rows(boxes, query), unsqueeze(best.values, 2), unsqueeze(label, 2));
}

}  // namespace

Head rtdetr_head(const Part& m, const HeadInputs& inputs) {
  GraphBuilder& builder = inputs.maps.front().builder();
  Exprs maps;
  Exprs tokens;
  for (const Expr& map : inputs.maps) {
    maps.push_back(m["input_proj"].at(maps.size())(map));
    tokens.push_back(tokens_of(maps.back()));
  }

  const Anchors anchors = place_anchors(maps);
  const Expr features = m["enc_output"](concat(tokens, 1) * anchors.valid);
  const Expr best_scores = reshape(max_along(m["enc_score_head"](features), 2), {0, -1});
  const Expr chosen = top(best_scores, smaller(size_of(best_scores, 1), m.integer("num_queries", 1))).indices;
  Expr queries = take_rows(features, chosen);
  Expr boxes = sigmoid(Perceptron(m["enc_bbox_head"], builder)(queries) + op("Gather", {anchors.logits, chosen}));
  if (m.flag("learnt_init_query")) {
    const Expr learnt = slice(queries.constant(m["tgt_embed"].tensor("weight")), 0, 0, size_of(queries, 1));
    queries = expand(learnt, {op("Shape", {queries})});
  }

  const Perceptron position(m["query_pos_head"], builder);
  const auto last = static_cast<std::size_t>(m["decoder"].integer("eval_idx", 0));
  for (std::size_t i = 0; i <= last; ++i) {
    queries = decoder_layer(m["decoder"]["layers"].at(i), queries, position(boxes), boxes, maps);
    boxes = sigmoid(Perceptron(m["dec_bbox_head"].at(i), builder)(queries) + logit(boxes));
  }
  const Linear classify = read_linear(m["dec_score_head"].at(last), builder);
  return {{best_rows(boxes, sigmoid(classify(queries)), classify.outputs())},
          {Task::detect, Layout::detr_rows, static_cast<int>(classify.outputs())}};
}

}  // namespace tercel
