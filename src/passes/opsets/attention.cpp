#include <array>
#include <cmath>

#include "passes/opsets/changes.h"

namespace tercel::opsets {
namespace {

// The places of Attention's optional inputs and outputs.
constexpr std::size_t kMask = 3;
constexpr std::size_t kPastKeys = 4;
constexpr std::size_t kPastValues = 5;
constexpr std::size_t kUnpaddedLengths = 6;
constexpr std::size_t kScoresOutput = 3;

Expr swap_heads_and_steps(const Expr& x) { return transpose(x, {0, 2, 1, 3}); }

/// [batch, heads, steps, size].
Expr by_heads(const Conversion& site, std::size_t input) {
  if (site.rank(0) == 4) return site.input(input);
  const std::int64_t heads = site.node.integer(input == 0 ? "q_num_heads" : "kv_num_heads", 1);
  return swap_heads_and_steps(reshape(site.input(input), {0, 0, heads, -1}));
}

bool shares_heads(const Conversion& site) {
  if (site.rank(0) != 4) return site.node.integer("q_num_heads", 1) != site.node.integer("kv_num_heads", 1);
  return site.shape(0)[1].is_unknown() || site.shape(0)[1] != site.shape(1).at(1);
}

/// The keys or the values, after those of the past, with a copy of each head for every query head that reads it.
Expr memory(const Conversion& site, std::size_t input, std::size_t past, const Expr& queries) {
  Expr all = by_heads(site, input);
  if (site.has_input(past)) all = concat({site.input(past), all}, 2);
  site.give(input, all);
  if (!shares_heads(site)) return all;
  const Expr copies = expand(unsqueeze(all, 2), {1, 1, size_of(queries, 1) / size_of(all, 1), 1, 1});
  return reshape(copies, {0, size_of(queries, 1), size_of(all, 2), size_of(all, 3)});
}

/// What is added to the scores, [batch, heads, queries, keys].
std::optional<Expr> bias_for(const Conversion& site, const Expr& scores) {
  const ElementType type = site.element(0);
  const auto hiding = [&](const Expr& is_hidden) {
    return op("Where", {is_hidden, site.number(-INFINITY, type), site.number(0, type)});
  };
  std::optional<Expr> bias;
  if (site.has_input(kMask)) {
    bias = site.known_element(kMask) == ElementType::boolean ? hiding(op("Not", {site.input(kMask)}))
                                                             : converted(site.input(kMask), site.element(kMask), type);
  }
  if (site.node.integer("is_causal", 0) == 0) return bias;
  Expr last_seen = unsqueeze(places_along(site, scores, 2), 1);
  if (site.has_input(kPastKeys)) last_seen = last_seen + size_of(site.input(kPastKeys), 2);
  const Expr causal = hiding(places_along(site, scores, 3) > last_seen);
  return bias ? *bias + causal : causal;
}

}  // namespace

std::optional<Expr> lower_attention_cache(const Conversion& site) {
  if (site.has_input(kUnpaddedLengths)) refuse("its nonpad_kv_seqlen needs opset 24");
  site.node.inputs.resize(std::min(site.node.inputs.size(), kUnpaddedLengths));
  if (!site.has_input(kMask) || site.rank(kMask) == 0 || site.rank(1) < 2) return std::nullopt;
  const Dim keys = site.shape(1)[site.rank(1) - 2] + (site.has_input(kPastKeys) ? site.shape(kPastKeys).at(2) : 0);
  if ((keys - site.shape(kMask).back()).constant().value_or(0) > 0)
    refuse("a mask that is shorter than its keys needs opset 24");
  return std::nullopt;
}

std::optional<Expr> write_out_attention(const Conversion& site) {
  constexpr std::int64_t kShortMasksSince = 24;
  if (site.opset >= kShortMasksSince) lower_attention_cache(site);
  const Node& node = site.node;
  const ElementType type = site.known_element(0);
  const Expr queries = by_heads(site, 0);
  const Expr keys = memory(site, 1, kPastKeys, queries);
  const Expr values = memory(site, 2, kPastValues, queries);
  const Expr scale =
      find_attribute(node, "scale") != nullptr
          ? site.number(site.real("scale", 1), type)
          : converted(1.0F / op("Sqrt", {to_float(length_of(site, queries, 3))}), ElementType::float32, type);
  const Expr scaled = queries * scale;
  const Expr products = matmul(scaled, transpose(keys, {0, 1, 3, 2}));

  Expr capped = products;
  if (const float cap = site.real("softcap", 0); cap > 0)
    capped = op("Tanh", {products / site.number(cap, type)}) * site.number(cap, type);
  const std::optional<Expr> bias = bias_for(site, products);
  const Expr biased = bias ? capped + *bias : capped;
  const auto precision = static_cast<ElementType>(node.integer("softmax_precision", static_cast<int>(type)));
  Expr weights = converted(softmax(converted(biased, type, precision), -1), precision, type);
  if (site.has_input(kMask)) {  // A query that may see no key gives zeros.
    const Expr sees_none = op("Equal", {op("ReduceMax", {*bias, -1}), site.number(-INFINITY, type)});
    weights = op("Where", {sees_none, site.number(0, type), weights});
  }
  const std::array stages{products, capped, biased, weights};
  site.give(kScoresOutput, stages.at(node.integer("qk_matmul_output_mode", 0)));

  const Expr mixed = matmul(weights, converted(values, site.element(2), type));
  return site.rank(0) == 4 ? mixed : reshape(swap_heads_and_steps(mixed), {0, 0, -1});
}

std::optional<Expr> write_out_rotary_embedding(const Conversion& site) {
  const bool has_heads = site.rank(0) == 4;
  // [batch, steps, heads, size], and the angles [batch, steps, 1, pairs].
  const Expr x = has_heads ? swap_heads_and_steps(site.input(0))
                           : reshape(site.input(0), {0, 0, site.node.integer("num_heads", 1), -1});
  const auto at_steps = [&](const Expr& table) {
    return unsqueeze(site.has_input(3) ? op("Gather", {table, site.input(3)}) : table, 2);
  };
  const Expr cosines = at_steps(site.input(1));
  const Expr sines = at_steps(site.input(2));
  const Expr pairs = size_of(cosines, 3);
  const Expr end = pairs * 2;

  const bool is_interleaved = site.node.integer("interleaved", 0) != 0;
  const Expr first = is_interleaved ? op("Slice", {x, 0, end, 3, 2}) : slice(x, 3, 0, pairs);
  const Expr second = is_interleaved ? op("Slice", {x, 1, end, 3, 2}) : slice(x, 3, pairs, end);
  const std::int64_t beside = is_interleaved ? 4 : 3;
  const Expr turned =
      concat({unsqueeze(first * cosines - second * sines, beside), unsqueeze(first * sines + second * cosines, beside)},
             beside);
  const Expr whole = concat({reshape(turned, {0, 0, 0, -1}), slice(x, 3, end)}, 3);
  return has_heads ? swap_heads_and_steps(whole) : reshape(whole, {0, 0, -1});
}

}  // namespace tercel::opsets
