#include <numbers>

#include "cpu/ops/layout.h"
#include "cpu/ops/strided.h"
#include "cpu/plan/pattern.h"
#include "cpu/plan/rewrites.h"
#include "graph/builder.h"

namespace tercel::cpu {
namespace {

/// The operation on `inputs` gives `last`'s output, if no constant of the pattern added axes to that.
void replace_if_same_rank(Draft& draft, const Operation& last, Operation next) {
  const std::string& x = next.inputs.front();
  if (draft.is_float(x) && draft.rank_of(x) && draft.rank_of(x) == draft.rank_of(last.outputs.front()))
    draft.replace(last, std::move(next));
}

bool is_last_axis(const Draft& draft, const std::string& value, Extent axis) {
  return axis == -1 || std::cmp_equal(axis + 1, draft.rank_of(value).value_or(0));
}

bool averages_last_axis(const Draft& draft, const std::string& mean) {
  const Operation& operation = *draft.source(mean);
  const Tensors inputs{{}, draft.constant(operation.input(1))};
  const Index axes = Operands(operation, draft.opset, inputs).integers(1, "axes");
  return axes.size() == 1 && is_last_axis(draft, mean, axes.front()) && operation.integer("keepdims", 1) == 1;
}

bool swaps_last_axes(const Draft& draft, const std::string& transposed) {
  const std::size_t rank = draft.rank_of(transposed).value_or(0);
  return rank >= 2 && permutation_of(*draft.source(transposed), rank) == last_axes_swapped(rank);
}

}  // namespace

void find_activation(Draft& draft, const Operation& last) {
  using Kind = Activation::Kind;
  using std::numbers::sqrt2_v;
  enum : std::uint8_t { input, gate };
  static const Pattern x = Pattern::any(input);
  static const Pattern silu = x * Pattern("Sigmoid", {x});
  static const Pattern mish = x * Pattern("Tanh", {Pattern("Softplus", {x})});
  static const Pattern gated = x * Pattern("HardSigmoid", {x}).as(gate);
  static const Pattern six = Pattern("Clip", {x + 3, 0, 6});
  static const Pattern hard_swish =
      Pattern::either({x * six / 6, x * six * (1.F / 6), x * (six / 6), x * (six * (1.F / 6))});
  static const Pattern twice = Pattern("Erf", {Pattern::either({x / sqrt2_v<float>, x * (1 / sqrt2_v<float>)})}) + 1;
  static const Pattern gelu = Pattern::either({x * twice * 0.5F, x * 0.5F * twice, x * (twice * 0.5F)});

  const auto find = [&](const Pattern& pattern, Activation activation) {
    const std::optional<Match> found =
        last.is_one_of({"Mul", "Div"}) ? pattern.match(draft, last.outputs.front()) : std::nullopt;
    if (!found) return;
    if (const Operation* source = draft.source((*found)[gate]))
      activation = {Kind::hard_swish, real_of(*source, "alpha", 0.2F), real_of(*source, "beta", 0.5F)};
    replace_if_same_rank(draft, last, {{"Activation", {(*found)[input]}}, activation});
  };
  find(silu, {Kind::silu});
  find(mish, {Kind::mish});
  find(gated, {});
  find(hard_swish, {Kind::hard_swish, 1.F / 6, 0.5F});
  find(gelu, {Kind::gelu});
}

void find_layer_norm(Draft& draft, const Operation& last) {
  enum : std::uint8_t { input, mean, gap, variance, epsilon, gain, bias };
  static const Pattern x = Pattern::any(input);
  static const Pattern centred = (x - Pattern("ReduceMean", {x}).as(mean)).as(gap);
  static const Pattern squares = Pattern::either({Pattern("Pow", {centred, 2}), centred * centred});
  static const Pattern deviation("Sqrt", {Pattern("ReduceMean", {squares}).as(variance) + Pattern::any(epsilon)});
  static const Pattern norm = centred / deviation * Pattern::any(gain) + Pattern::any(bias);

  const std::optional<Match> found = last.is("Add") ? norm.match(draft, last.outputs.front()) : std::nullopt;
  if (!found) return;
  const Match& values = *found;
  const std::optional<float> added = draft.number(values[epsilon]);
  const std::optional<Extent> width = draft.fixed_size(values[input], draft.rank_of(values[input]).value_or(0) - 1);
  const auto is_row = [&](const std::string& value) {
    return width && draft.constant_shape(value) != nullptr && *draft.constant_shape(value) == Shape{*width};
  };
  if (!added || !is_row(values[gain]) || !is_row(values[bias]) || !averages_last_axis(draft, values[mean]) ||
      !averages_last_axis(draft, values[variance])) {
    return;
  }
  replace_if_same_rank(
      draft, last,
      {{"LayerNormalization", {values[input], values[gain], values[bias]}, {}, {real_attribute("epsilon", *added)}}});
}

void find_attention(Draft& draft, const Operation& last) {
  enum : std::uint8_t { queries, keys, values, factor, divisor, weights, swapped };
  static const Pattern product("MatMul", {Pattern::any(queries), Pattern::any(keys)});
  static const Pattern scores =
      Pattern::either({product, product * Pattern::any(factor), product / Pattern::any(divisor)});
  static const Pattern softmax = Pattern("Softmax", {scores}).as(weights);
  static const Pattern attention =
      Pattern::either({Pattern("MatMul", {softmax, Pattern::any(values)}),
                       Pattern("MatMul", {Pattern::any(values), Pattern("Transpose", {softmax}).as(swapped)})});

  const std::optional<Match> found = last.is("MatMul") ? attention.match(draft, last.outputs.front()) : std::nullopt;
  if (!found) return;
  const Match& named = *found;
  const auto number = [&](const std::string& value) { return value.empty() ? 1 : draft.number(value).value_or(NAN); };
  Operation next{{"Attention", {named[queries], named[keys], named[values]}}};
  next.scale = number(named[factor]) / number(named[divisor]);
  next.is_transposed = !named[swapped].empty();
  const auto is_stack = [&](const std::string& value) {
    return draft.rank_of(value) >= 2U && draft.usual_size(value, *draft.rank_of(value) - 1) > 0;
  };
  const Operation* normaliser = draft.private_source(named[weights], {"Softmax"});
  if (normaliser != nullptr && std::isnormal(next.scale) && next.scale > 0 &&
      std::ranges::all_of(next.inputs, is_stack) &&
      is_last_axis(draft, named[weights], normaliser->integer("axis", draft.opset < 13 ? 1 : -1)) &&
      (!next.is_transposed || swaps_last_axes(draft, named[swapped]))) {
    replace_if_same_rank(draft, last, std::move(next));
  }
}

}  // namespace tercel::cpu
