// What ONNX Runtime's optimisers and quantisers write.

#include <algorithm>
#include <array>

#include "graph/ops/rules.h"

namespace tercel {
namespace {

using enum ElementType;
constexpr std::string_view kMicrosoft = "com.microsoft";
constexpr std::string_view kBlocked = "com.microsoft.nchwc";  // Channels are padded to the CPU's vector width.

Dims channels_first(Dims shape) {
  if (shape.size() > 2) std::rotate(shape.begin() + 1, shape.end() - 1, shape.end());
  return shape;
}

/// Applies a rule for channels first to the first input, which may have them last.
void spatial(Site& site, bool channels_last, auto rule) {
  Dims shape = rule(channels_last ? channels_first(site.shape(0)) : site.shape(0));
  if (channels_last && shape.size() > 2) std::rotate(shape.begin() + 1, shape.begin() + 2, shape.end());
  site.set(0, shape);
}

void quantized_pool(Site& site) {
  spatial(site, site.flag("channels_last", site.node().op_type == "NhwcMaxPool"),
          [&](const Dims& x) { return pool_shape(site, x); });
}

void global_pool(Site& site) { spatial(site, site.flag("channels_last"), global_pool_shape); }

void quantized_conv(Site& site) {
  site.set_element(0, site.element(7));
  spatial(site, site.flag("channels_last"), [&](const Dims& x) { return conv_shape(site, x, site.shape(3)); });
}

void nhwc_conv(Site& site) {
  const Dims weights = site.node().op_type == "NhwcConv" ? channels_first(site.shape(1)) : site.shape(1);
  spatial(site, true, [&](const Dims& x) { return conv_shape(site, x, weights); });
}

void fused_matmul(Site& site) {
  const auto operand = [&](std::size_t input, std::string_view batch, std::string_view matrix) {
    Dims shape = site.shape(input);
    if (shape.size() > 2 && site.flag(batch)) std::rotate(shape.begin(), shape.begin() + 1, shape.end() - 1);
    if (shape.size() > 1 && site.flag(matrix)) std::swap(shape.back(), shape[shape.size() - 2]);
    return shape;
  };
  site.set(0, matmul_shape(site, operand(0, "transBatchA", "transA"), operand(1, "transBatchB", "transB")));
}

void matmul_to_float(Site& site) {
  site.set_element(0, site.element(2));
  fused_matmul(site);
}

void quantized_gemm(Site& site) {
  site.set_element(0, site.has(8) ? site.element(8) : float32);
  gemm(site, 3, 6);
}

void quantized_where(Site& site) {
  site.set_element(0, site.element(1));
  site.set(0, site.broadcast(site.broadcast(site.shape(0), site.shape(1)), site.shape(4)));
}

void quantized_concat(Site& site) {
  site.set_element(0, site.element(1));
  std::vector<std::size_t> tensors;
  for (std::size_t input = 2; input < site.inputs(); input += 3) tensors.push_back(input);
  site.set(0, concat_shape(site, tensors));
}

void quantized_gather(Site& site) {
  site.set_element(0, site.element(2));
  Dims data = site.shape(0, 1, kAnyRank);
  if (site.element(0) == uint8) data.back() = data.back() * (8 / site.positive("bits", 4));  // Several to a byte.
  site.set(0, gather_shape(data, site.shape(1), Site::axis(site.integer("gather_axis", 0), data.size())));
}

void skip_layer_normalization(Site& site) {
  for (const std::size_t output : {1, 2}) site.set_element(output, float32);
  for (const std::size_t output : {0, 3}) site.set(output, site.shape(0));
  for (const std::size_t output : {1, 2}) site.set(output, with_last(site.shape(0, 1, kAnyRank), 1));
}

void embed(Site& site) {
  const Dims& ids = site.shape(0, 2);
  const ElementType element = site.node().op_type.starts_with('Q') ? float32 : site.element(2);
  site.out(0).type = site.out(2).type = Type::tensor(element, Dims{ids[0], ids[1], site.shape(2, 2)[1]});
  site.out(1).type = Type::tensor(int32, Dims{ids[0]});
}

void fused_attention(Site& site) {
  const bool quantized = site.node().op_type == "QAttention";
  const std::size_t past = quantized ? 8 : 4;
  for (const std::size_t output : {0, 1}) site.set_element(output, site.element(quantized ? 2 : 0));
  const Dims& input = site.shape(0, 3);
  const Index sizes = site.integers("qkv_hidden_sizes", Index{});
  const Dim hidden = sizes.size() == 3 ? Dim(sizes[2]) : site.divide(site.shape(1, 2)[1], 3, "its weights");
  site.set(0, with_last(input, hidden));
  const Dim heads = site.positive("num_heads");
  const Dim before = site.has(past) ? site.shape(past, 5)[3] : 0;
  site.set(1, {2, input[0], heads, site.flag("past_present_share_buffer") ? before : before + input[1],
               floor_div(hidden, heads)});
}

/// Whether the cache grows or is written in place is chosen at run time, so its length stays open.
void cache_outputs(Site& site, const Dim& heads, const Dim& key_width, const Dim& value_width) {
  const Dim length = site.fresh(1, 2);
  site.set(1, {site.shape(0)[0], heads, length, key_width});
  site.set(2, {site.shape(0)[0], heads, length, value_width});
}

void multi_head_attention(Site& site) {
  const Dims& query = site.shape(0, 3, 5);
  const Dim heads = site.positive("num_heads");
  const Dim packed = site.has(1) ? 1 : 3;  // Without a key, the query holds all three.
  const Dim key_width = query.size() == 5 ? query[4] : floor_div(query[2], packed * heads);
  Dim value_width = key_width;
  if (site.has(2))
    value_width = site.shape(2, 3, 4).size() == 4 ? site.shape(2)[3] : floor_div(site.shape(2)[2], heads);
  site.set(0, {query[0], query[1], heads * value_width});
  cache_outputs(site, heads, key_width, value_width);
  site.set(3, {query[0], heads, query[1], Dim::unknown()});
}

void group_query_attention(Site& site) {
  const Dims& query = site.shape(0, 3);
  const Dim heads = site.positive("num_heads");
  const Dim shared_heads = site.positive("kv_num_heads");
  const Dim width = floor_div(query[2], site.has(1) ? heads : heads + 2 * shared_heads);
  site.set(0, with_last(query, heads * width));
  for (const std::size_t output : {1, 2}) site.set_element(output, site.element(site.has(3) ? 3 : 0));
  const Dim cached_width = site.has(3) ? site.shape(3, 4)[3] : width;
  cache_outputs(site, shared_heads, cached_width, cached_width);
  site.set(3, {query[0], heads, query[1], Dim::unknown()});
}

void position_bias(Site& site) {
  site.set(0, {1, site.shape(0, 2)[1], site.scalar(1).integer(), site.scalar(2).integer()});
}

void both_like_input(Site& site) {
  if (site.node().op_type == "BiasDropout") site.set_element(1, boolean);
  for (const std::size_t output : {0, 1}) site.set(output, site.shape(0));
}

void block_channels(Site& site) {
  Dims shape = site.flag("channels_last") ? channels_first(site.shape(0, 3, kAnyRank)) : site.shape(0, 3, kAnyRank);
  constexpr std::int64_t kWidestBlock = 16;
  if (is_multiple(shape[1], kWidestBlock) != Truth::yes) shape[1] = Dim::unknown();
  site.set(0, shape);
}

void unblock_channels(Site& site) {
  Dims shape = site.shape(0, 3, kAnyRank);
  shape[1] = site.integer("channels");
  if (site.flag("channels_last")) std::rotate(shape.begin() + 1, shape.begin() + 2, shape.end());
  site.set(0, shape);
}

void blocked_conv(Site& site) {
  Dims input = site.shape(0, 3, kAnyRank);
  input[1] = Dim::unknown();
  site.set(0, conv_shape(site, input, site.shape(1)));
}

void blocked_upsample(Site& site) {
  const Index scales = site.integers("scales");
  Dims shape = site.shape(0, scales.size());
  std::ranges::transform(shape, scales, shape.begin(), std::multiplies());
  site.set(0, shape);
}

constexpr Table<Rule> kMicrosoftRules{
    {{"BiasAdd", "BiasGelu", "BiasSoftmax", "FastGelu", "Gelu", "GroupNorm", "Inverse", "LongformerAttention", "MoE",
      "QLinearLeakyRelu", "QLinearSigmoid", "QLinearSoftmax", "QMoE", "QuickGelu", "RotaryEmbedding", "Trilu"},
     like_input,
     kMicrosoft},
    {{"BiasDropout", "SkipGroupNorm"}, both_like_input, kMicrosoft},
    {{"BiasSplitGelu"},
     [](Site& site) { site.set(0, with_last(site.shape(0), floor_div(site.shape(0, 3)[2], 2))); },
     kMicrosoft},
    {{"QuantizeLinear"}, quantize_linear, kMicrosoft},
    {{"DequantizeLinear"}, dequantize_linear, kMicrosoft},
    {{"QLinearAdd", "QLinearMul"},
     [](Site& site) { site.set(0, site.broadcast(site.shape(0), site.shape(3))); },
     kMicrosoft},
    {{"QLinearWhere"}, quantized_where, kMicrosoft},
    {{"QLinearConcat"}, quantized_concat, kMicrosoft},
    {{"QLinearReduceMean"},
     [](Site& site) {
       site.set(
           0, reduced_shape(site.shape(0), site.list_or_attribute(site.inputs(), "axes"), site.flag("keepdims", true)));
     },
     kMicrosoft},
    {{"QLinearConv"}, quantized_conv, kMicrosoft},
    {{"NhwcConv", "NhwcFusedConv"}, nhwc_conv, kMicrosoft},
    {{"NhwcMaxPool", "QLinearAveragePool"}, quantized_pool, kMicrosoft},
    {{"QLinearGlobalAveragePool"}, global_pool, kMicrosoft},
    {{"DynamicQuantizeMatMul", "FusedMatMul", "FusedMatMulActivation", "GemmFastGelu", "TransposeMatMul"},
     fused_matmul,
     kMicrosoft},
    {{"MatMulIntegerToFloat"}, matmul_to_float, kMicrosoft},
    {{"MatMulBnb4", "MatMulNBits"},
     [](Site& site) {
       site.set(0, with_last(site.shape(0, 1, kAnyRank), site.integer(site.flag("transB", true) ? "N" : "K")));
     },
     kMicrosoft},
    {{"FusedGemm"}, [](Site& site) { gemm(site, 1, 2); }, kMicrosoft},
    {{"QGemm"}, quantized_gemm, kMicrosoft},
    {{"GatherBlockQuantized"}, quantized_gather, kMicrosoft},
    {{"DynamicQuantizeLSTM"}, [](Site& site) { recurrent_outputs(site, site.positive("hidden_size")); }, kMicrosoft},
    {{"GridSample"}, grid_sample, kMicrosoft},
    {{"SkipLayerNormalization", "SkipSimplifiedLayerNormalization"}, skip_layer_normalization, kMicrosoft},
    {{"EmbedLayerNormalization", "QEmbedLayerNormalization"}, embed, kMicrosoft},
    {{"Attention", "QAttention"}, fused_attention, kMicrosoft},
    {{"DecoderMaskedMultiHeadAttention", "MultiHeadAttention"}, multi_head_attention, kMicrosoft},
    {{"GroupQueryAttention"}, group_query_attention, kMicrosoft},
    {{"RelativePositionBias"}, position_bias, kMicrosoft},
    {{"ReorderInput"}, block_channels, kBlocked},
    {{"ReorderOutput"}, unblock_channels, kBlocked},
    {{"Conv"}, blocked_conv, kBlocked},
    {{"AveragePool", "MaxPool"}, quantized_pool, kBlocked},
    {{"GlobalAveragePool", "GlobalMaxPool"}, global_pool, kBlocked},
    {{"Upsample"}, blocked_upsample, kBlocked},
};

}  // namespace

std::span<const Rule> microsoft_rules() { return kMicrosoftRules; }

}  // namespace tercel
