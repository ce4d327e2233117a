// Ultralytics' blocks in which pixels attend to each other, or are weighted.

#include <array>
#include <cmath>

#include "formats/pytorch/modules.h"

namespace tercel {
namespace {

struct Heads {
  std::int64_t count;
  std::int64_t key_width;
  std::int64_t value_width;
  float scale;
  std::int64_t areas = 1;  ///< Runs of pixels that attend separately.
};

/// `qkv` gives a query, a key and a value for the first head, then for the second, and so on.
Expr attention_over_pixels(const Part& m, const Expr& x, const Heads& heads) {
  const bool has_areas = heads.areas > 1;
  Expr packed = reshape(m["qkv"](x), {0, heads.count, 2 * heads.key_width + heads.value_width, -1});
  if (has_areas) packed = transpose(reshape(packed, {0, 0, 0, heads.areas, -1}), {0, 1, 3, 2, 4});
  const auto swapped = [&](const Expr& matrices) {
    return transpose(matrices, has_areas ? Index{0, 1, 2, 4, 3} : Index{0, 1, 3, 2});
  };
  const auto to_map = [&](const Expr& matrices) {
    const Expr by_channel = has_areas ? transpose(matrices, {0, 1, 3, 2, 4}) : matrices;
    return reshape(by_channel, {0, heads.count * heads.value_width, slice(op("Shape", {x}), 0, 2)});
  };

  const Exprs parts = split_into(packed, has_areas ? 3 : 2, {heads.key_width, heads.key_width, heads.value_width});
  const Expr& values = parts[2];
  const Expr weights = softmax(matmul(swapped(parts[0] * heads.scale), parts[1]), -1);
  const Expr attended = to_map(matmul(values, swapped(weights)));
  return m["proj"](attended + m["pe"](to_map(values)));
}

Expr attention(const Part& m, const Expr& x) {
  return attention_over_pixels(
      m, x, {m.integer("num_heads", 1), m.integer("key_dim", 1), m.integer("head_dim", 1), m.real("scale")});
}

Expr area_attention(const Part& m, const Expr& x) {
  const std::int64_t width = m.integer("head_dim", 1);
  return attention_over_pixels(
      m, x, {m.integer("num_heads", 1), width, width, 1 / std::sqrt(static_cast<float>(width)), m.integer("area", 1)});
}

Expr psa_block(const Part& m, const Expr& x) {
  const Expr attended = with_shortcut(m, x, m["attn"](x));
  return with_shortcut(m, attended, m["ffn"](attended));
}

Expr psa(const Part& m, const Expr& x) {
  const Exprs halves = halve(m["cv1"](x));
  return m["cv2"](join({halves[0], plus_own(m["ffn"], plus_own(m["attn"], halves[1]))}));
}

Expr c2_psa(const Part& m, const Expr& x) {
  const Exprs halves = halve(m["cv1"](x));
  return m["cv2"](join({halves[0], m["m"](halves[1])}));
}

Expr a2c2f(const Part& m, const Expr& x) {
  const Expr y = m["cv2"](join(chained({m["cv1"](x)}, m["m"].children())));
  const std::optional<Tensor> gamma = m.find_tensor("gamma");
  return gamma ? x + y * for_each_channel(x, *gamma) : y;
}

Expr channel_attention(const Part& m, const Expr& x) { return x * m["act"](m["fc"](m["pool"](x))); }

Expr spatial_attention(const Part& m, const Expr& x) {
  return x * m["act"](m["cv1"](join({mean_along(x, {1}), max_along(x, 1)})));
}

constexpr Table<ModuleClass> kAttentionBlocks{
    {{"Attention"}, attention},
    {{"AAttn"}, area_attention},
    {{"PSABlock"}, psa_block},
    {{"ABlock"}, [](const Part& m, const Expr& x) { return plus_own(m["mlp"], plus_own(m["attn"], x)); }},
    {{"PSA"}, psa},
    {{"C2PSA"}, c2_psa},
    {{"A2C2f"}, a2c2f},
    {{"ChannelAttention"}, channel_attention},
    {{"SpatialAttention"}, spatial_attention},
    {{"CBAM"}, [](const Part& m, const Expr& x) { return m["spatial_attention"](m["channel_attention"](x)); }},
};

}  // namespace

std::span<const ModuleClass> attention_blocks() { return kAttentionBlocks; }

}  // namespace tercel
