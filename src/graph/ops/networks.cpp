// Normalisation, recurrence and attention.

#include <algorithm>
#include <array>

#include "graph/ops/rules.h"

namespace tercel {
namespace {

void batch_normalization(Site& site) {
  for (std::size_t output = 1; output < site.outputs(); ++output) site.out(output).type = site.fact(3).type;
  Dims shape = site.shape(0);
  if (shape.size() > 1 && site.flag("spatial", true))
    shape[1] = site.equal(shape[1], site.shape(1, 1)[0], "its channels and its scale");
  site.set(0, shape);
}

void layer_normalization(Site& site) {
  for (const std::size_t output : {1, 2})
    site.set_element(output, site.element_attribute("stash_type", ElementType::float32));
  if (site.has(1)) site.set_element(0, site.element(1));
  Dims shape = site.shape(0);
  site.set(0, shape);
  std::fill(shape.begin() + static_cast<std::ptrdiff_t>(Site::axis(site.integer("axis", -1), shape.size())),
            shape.end(), 1);
  for (const std::size_t output : {1, 2}) site.set(output, shape);
}

void recurrent(Site& site) {
  site.equal(site.shape(0, 3)[2], site.shape(1, 3)[2], "the features of its input and its weights");
  recurrent_outputs(site, site.shape(2, 3)[2]);
}

/// [batch, heads, length, width], also for an input that has its heads packed into the last axis.
Dims by_head(Site& site, std::size_t input, std::string_view heads_attribute) {
  const Dims& shape = site.shape(input, 3, 4);
  if (shape.size() == 4) return shape;
  const Dim heads = site.positive(heads_attribute);
  return {shape[0], heads, shape[1], site.divide(shape[2], heads, "its hidden size and its heads")};
}

void attention(Site& site) {
  site.set_element(2, site.element(2));
  const Dims query = by_head(site, 0, "q_num_heads");
  Dims key = by_head(site, 1, "kv_num_heads");
  Dims value = by_head(site, 2, "kv_num_heads");
  if (site.has(4)) key[2] = value[2] = key[2] + site.shape(4, 4)[2];
  site.set(0, site.shape(0).size() == 4 ? with_last(query, value[3]) : Dims{query[0], query[2], query[1] * value[3]});
  site.set(1, key);
  site.set(2, value);
  site.set(3, with_last(query, key[2]));
}

void linear_attention(Site& site) {
  const bool has_value_heads = site.integer("v_num_heads", 0) > 0;
  const Dims query = by_head(site, 0, "q_num_heads");
  const Dims value = by_head(site, 2, has_value_heads ? "v_num_heads" : "kv_num_heads");
  for (const std::size_t output : {1, 2}) site.set_element(output, site.element(site.has(3) ? 3 : 0));
  site.set(0, {query[0], query[2], (has_value_heads ? value[1] : query[1]) * value[3]});
  site.set(1, {query[0], value[1], query[3], value[3]});
  site.set(2, {query[0], query[2], value[1], query[3], value[3]});
}

void tf_idf(Site& site) {
  site.set_element(0, ElementType::float32);
  const Index indices = site.integers("ngram_indexes");
  site.set(0, with_last(site.shape(0, 1, 2), indices.empty() ? Dim(0) : Dim(std::ranges::max(indices)) + 1));
}

/// Each optimiser gives new values for the tensors after its rate and count, less their gradients.
void optimiser(Site& site) {
  const std::size_t states = site.node().op_type == "Adam" ? 3 : 2;
  const std::size_t tensors = site.outputs() / states;
  for (std::size_t output = 0; output < site.outputs(); ++output) {
    site.out(output).type = site.fact(2 + output + (output < tensors ? 0 : tensors)).type;
  }
}

void gradient(Site& site) {
  for (std::size_t output = 0; output < site.outputs(); ++output) site.out(output).type = site.fact(output).type;
}

constexpr Table<Rule> kNetworkRules{
    {{"GroupNormalization", "InstanceNormalization", "LRN", "LpNormalization", "MeanVarianceNormalization",
      "RotaryEmbedding"},
     like_input},
    {{"BatchNormalization"}, batch_normalization},
    {{"LayerNormalization", "RMSNormalization", "SimplifiedLayerNormalization"}, layer_normalization},
    {{"GRU", "LSTM", "RNN"}, recurrent},
    {{"Attention"}, attention},
    {{"LinearAttention"}, linear_attention},
    {{"TfIdfVectorizer"}, tf_idf},
    {{"FlexAttention"},
     [](Site& site) { site.set(0, with_last(site.shape(0, 4), site.shape(2, 4)[3])); },
     "ai.onnx.preview"},
    {{"Adagrad", "Adam", "Momentum"}, optimiser, "ai.onnx.preview.training"},
    {{"Gradient"}, gradient, "ai.onnx.preview.training"},
};

}  // namespace

void recurrent_outputs(Site& site, const Dim& hidden) {
  const Dims& input = site.shape(0, 3);
  const Dim directions = site.text("direction", "forward") == "bidirectional" ? 2 : 1;
  const bool batch_first = site.flag("layout");
  site.set(0,
           batch_first ? Dims{input[0], input[1], directions, hidden} : Dims{input[0], directions, input[1], hidden});
  for (const std::size_t state : {1, 2})
    site.set(state, batch_first ? Dims{input[0], directions, hidden} : Dims{directions, input[1], hidden});
}

std::span<const Rule> network_rules() { return kNetworkRules; }

}  // namespace tercel
