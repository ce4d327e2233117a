// RT-DETR's decoder. Boxes here are [batch, queries, 4]: centre and size, in 0..1.

#include "formats/network/queries.h"
#include "formats/pytorch/heads.h"
#include "formats/pytorch/modules.h"

namespace tercel {
namespace {

Expr deformable_attention(const Part& m, const Expr& queries, const Expr& boxes, const Exprs& maps) {
  const std::int64_t width = m.integer("d_model", 1);
  const Expr shared_weights = queries.constant(m["value_proj"].tensor("weight").reshaped({width, width, 1, 1}));
  const Expr shared_bias = queries.constant(m["value_proj"].tensor("bias"));
  Exprs values;
  for (const Expr& map : maps) values.push_back(op("Conv", {map, shared_weights, shared_bias}));
  const Sampling sampling{width, m.integer("n_heads", 1), Index(maps.size(), m.integer("n_points", 1))};
  return m["output_proj"](
      sample_around(boxes, m["sampling_offsets"](queries), m["attention_weights"](queries), values, sampling));
}

Expr decoder_layer(const Part& m, Expr queries, const Expr& position, const Expr& boxes, const Exprs& maps) {
  queries = m["norm1"](queries + self_attention(m["self_attn"], queries, position));
  queries = m["norm2"](queries + deformable_attention(m["cross_attn"], queries + position, boxes, maps));
  return m["norm3"](queries + m["linear2"](m["act"](m["linear1"](queries))));
}

}  // namespace

HeadTensors rtdetr_head(const Part& m, const HeadInputs& inputs) {
  GraphBuilder& builder = inputs.maps.front().builder();
  Exprs maps;
  Exprs tokens;
  for (const Expr& map : inputs.maps) {
    maps.push_back(m["input_proj"].at(maps.size())(map));
    tokens.push_back(tokens_of(maps.back()));
  }

  const Proposals anchors = propose_boxes(maps);
  const Expr features = m["enc_output"](concat(tokens, 1) * anchors.valid);
  const Expr chosen = likeliest_tokens(m["enc_score_head"](features), m.integer("num_queries", 1));
  Expr queries = take_rows(features, chosen);
  Expr boxes = sigmoid(Perceptron(m["enc_bbox_head"], builder)(queries) + op("Gather", {anchors.logits(), chosen}));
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
  return {{best_pairs(boxes, sigmoid(classify(queries)), classify.outputs(), size_of(boxes, 1)).rows},
          query_layout(classify.outputs())};
}

}  // namespace tercel
