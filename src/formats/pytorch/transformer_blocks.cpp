// Ultralytics' blocks that work on tokens [batch, count, width], or that turn a map's pixels into those.

#include <array>
#include <cmath>

#include "base/limits.h"
#include "formats/network/queries.h"
#include "formats/pytorch/modules.h"

namespace tercel {
namespace {

/// [pixels, width]: the sines and cosines of the row at `width` / 4 frequencies, then those of the column.
Expr position_code(const Expr& map, std::int64_t width) {
  std::vector<float> frequencies(width / 4);
  for (std::size_t i = 0; i < frequencies.size(); ++i) {
    frequencies[i] = 1 / std::pow(10000.0F, static_cast<float>(i) / static_cast<float>(frequencies.size()));
  }
  return pixel_code(map, frequencies);
}

Expr aifi(const Part& m, const Expr& x) {
  const std::int64_t width = m["ma"].integer("embed_dim", 4);
  if (width > limits::kInputSide) m.refuse("it has too many channels");
  const auto residual = [&](const Expr& tokens, const Part& norm, auto step) {
    return m.flag("normalize_before") ? tokens + step(norm(tokens)) : norm(tokens + step(tokens));
  };
  const auto attention = [&](const Expr& tokens) { return self_attention(m["ma"], tokens, position_code(x, width)); };
  const auto perceptron = [&](const Expr& tokens) { return m["fc2"](m["act"](m["fc1"](tokens))); };
  const Expr tokens = residual(residual(tokens_of(x), m["norm1"], attention), m["norm2"], perceptron);
  return as_map(transpose(tokens, {0, 2, 1}), x);
}

Expr transformer_layer(const Part& m, const Expr& tokens) {
  const Exprs parts{m["q"](tokens), m["k"](tokens), m["v"](tokens)};
  const Expr attended = tokens + multihead_attention(m["ma"], parts[0], parts[1], parts[2]);
  return attended + m["fc2"](m["fc1"](attended));
}

Expr transformer_block(const Part& m, const Expr& x) {
  Expr tokens = plus_own(m["linear"], tokens_of(m.has("conv") ? m["conv"](x) : x));
  for (const Part& layer : m["tr"].children()) tokens = transformer_layer(layer, tokens);
  return as_map(transpose(tokens, {0, 2, 1}), x);
}

Expr swiglu(const Part& m, const Expr& x) {
  const Exprs halves = split_evenly(m["w12"](x), -1, 2);
  return m["w3"](silu(halves[0]) * halves[1]);
}

constexpr Table<ModuleClass> kTransformerBlocks{
    {{"AIFI"}, aifi},
    {{"TransformerBlock"}, transformer_block},
    {{"LayerNorm2d"}, channel_layer_norm},
    {{"MLP"}, [](const Part& m, const Expr& x) { return Perceptron(m, x.builder())(x); }},
    {{"MLPBlock"}, [](const Part& m, const Expr& x) { return m["lin2"](m["act"](m["lin1"](x))); }},
    {{"SwiGLUFFN"}, swiglu},
    {{"Residual"}, [](const Part& m, const Expr& x) { return plus_own(m["m"], x); }},
};

}  // namespace

Perceptron::Perceptron(Part m, GraphBuilder& builder) : m_(std::move(m)) {
  for (const Part& layer : m_["layers"].children()) layers_.push_back(read_linear(layer, builder));
}

Expr Perceptron::operator()(const Expr& x) const {
  Expr y = x;
  for (std::size_t i = 0; i < layers_.size(); ++i) {
    if (i > 0) y = m_.has("act") ? m_["act"](y) : relu(y);
    y = layers_[i](y);
  }
  if (m_.flag("residual")) y = y + x;
  if (m_.has("out_norm")) y = m_["out_norm"](y);
  return m_.flag("sigmoid") ? sigmoid(y) : y;
}

std::span<const ModuleClass> transformer_blocks() { return kTransformerBlocks; }

}  // namespace tercel
