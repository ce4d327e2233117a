// Makes Convolutions and Linears, and moves into them the work that stands around them.

#include <cmath>
#include <limits>

#include "cpu/layers/direct_convolution.h"
#include "cpu/ops/operators.h"
#include "cpu/plan/rewrites.h"

namespace tercel::cpu {
namespace {

/// Nothing can join a layer after its result is rounded.
const Operation* layer_behind(const Draft& draft, const std::string& value) {
  const Operation* layer = draft.private_source(value, {"Convolution", "Linear"});
  return layer != nullptr && !layer->coding ? layer : nullptr;
}

bool has_activation(const Operation& layer) { return layer.activation.kind != Activation::Kind::none; }

std::optional<Activation> activation_of(const Draft& draft, const Operation& operation) {
  using Kind = Activation::Kind;
  constexpr float kInfinity = std::numeric_limits<float>::infinity();
  if (operation.is("Relu")) return {{Kind::clamp, 0, kInfinity}};
  if (operation.is("LeakyRelu")) return {{Kind::leaky, real_of(operation, "alpha", 0.01F)}};
  if (operation.is("Sigmoid")) return {{Kind::sigmoid}};
  if (operation.is("Tanh")) return {{Kind::tanh}};
  if (operation.is("Mish")) return {{Kind::mish}};
  if (operation.is("HardSigmoid"))
    return {{Kind::hard_sigmoid, real_of(operation, "alpha", 0.2F), real_of(operation, "beta", 0.5F)}};
  if (operation.is("HardSwish")) return {{Kind::hard_swish, 1.F / 6, 0.5F}};
  if (operation.is("Swish") && real_of(operation, "alpha", 1) == 1) return {{Kind::silu}};
  if (operation.is("Gelu") && operation.text("approximate", "none") == "none") return {{Kind::gelu}};
  if (!operation.is("Clip") || draft.opset < kOldestOpset) return std::nullopt;
  const std::optional<float> low = operation.input(1).empty() ? -kInfinity : draft.number(operation.input(1));
  const std::optional<float> high = operation.input(2).empty() ? kInfinity : draft.number(operation.input(2));
  return low && high ? std::optional(Activation{Kind::clamp, *low, *high}) : std::nullopt;
}

/// A constant's number for each of a layer's outputs, if it varies along no other axis of the layer's result.
std::optional<std::vector<float>> for_each_output(const Draft& draft, const std::string& value,
                                                  const Operation& layer) {
  const Shape* shape = draft.constant_shape(value);
  if (shape == nullptr || shape->size() > draft.rank_of(layer.outputs.front())) return std::nullopt;
  if (const std::optional<float> number = draft.number(value)) return std::vector(layer.filters.outputs, *number);
  const std::size_t from_end = layer.is("Linear") ? 1 : 3;
  const Extent outputs = layer.filters.outputs;
  if (shape->size() < from_end || (*shape)[shape->size() - from_end] != outputs || count_of(*shape) != outputs)
    return std::nullopt;
  const Tensor tensor = draft.constant(value);
  if (tensor.type() != ElementType::float32) return std::nullopt;
  return std::vector(tensor.elements<float>().begin(), tensor.elements<float>().end());
}

/// `gain * x + shift`, for each channel.
struct Affine {
  std::vector<float> gains;
  std::vector<float> shifts;

  void apply_to(Operation& layer) const {
    if (!gains.empty()) layer.gains.resize(gains.size(), 1);
    for (std::size_t i = 0; i < layer.filters.bias.size(); ++i) {
      if (!gains.empty()) layer.gains[i] *= gains[i];
      layer.filters.bias[i] = layer.filters.bias[i] * (gains.empty() ? 1 : gains[i]) + (shifts.empty() ? 0 : shifts[i]);
    }
  }
};

std::optional<Affine> affine_of_norm(const Draft& draft, const Operation& norm, Extent channels) {
  std::array<Tensor, 4> parts;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    parts[i] = draft.constant(norm.input(i + 1));
    if (parts[i].type() != ElementType::float32 || parts[i].shape() != Shape{channels}) return std::nullopt;
  }
  const auto& [gain, bias, mean, variance] = parts;
  Affine affine;
  for (Extent c = 0; c < channels; ++c) {
    const float scale =
        gain.elements<float>()[c] / std::sqrt(variance.elements<float>()[c] + real_of(norm, "epsilon", 1e-5F));
    affine.gains.push_back(scale);
    affine.shifts.push_back(bias.elements<float>()[c] - mean.elements<float>()[c] * scale);
  }
  return affine;
}

/// By how much a Resize repeats each pixel of a map in both directions, if that is all it does.
std::optional<Extent> repetition_of(const Draft& draft, const Operation& resize) {
  constexpr float kMost = 8;
  const Tensor scales = draft.constant(resize.input(2));
  if (scales.type() != ElementType::float32 || scales.count() != 4 || !resize.input(3).empty() ||
      resize.text("mode", "nearest") != "nearest" || !resize.integers("axes", {}).empty()) {
    return std::nullopt;
  }
  const float scale = scales.elements<float>().back();
  const std::string places = resize.text("coordinate_transformation_mode", "half_pixel");
  const std::string rounding = resize.text("nearest_mode", "round_prefer_floor");
  const bool repeats =
      places == "asymmetric" ? rounding == "floor" : places == "half_pixel" && rounding.starts_with("round");
  const bool is_whole = scale >= 2 && scale <= kMost && scale == std::floor(scale);
  if (!repeats || !is_whole || !std::ranges::equal(scales.elements<float>(), std::array{1.0F, 1.0F, scale, scale}))
    return std::nullopt;
  return static_cast<Extent>(scale);
}

}  // namespace

void skip_identities(Draft& draft, const Operation& reader) {
  const auto identity_behind = [&](const std::string& value) {
    const Operation* source = draft.source(value);
    return source != nullptr && source->is_one_of({"Identity", "Dropout"}) ? source : nullptr;
  };
  if (std::ranges::none_of(reader.inputs, identity_behind)) return;
  Operation next = reader;
  for (std::string& input : next.inputs) {
    if (const Operation* identity = identity_behind(input)) input = identity->input(0);
  }
  draft.replace(reader, std::move(next));
}

void name_activation(Draft& draft, const Operation& operation) {
  const std::optional<Activation> activation = activation_of(draft, operation);
  if (activation && draft.is_float(operation.input(0)))
    draft.replace(operation, {{"Activation", {operation.input(0)}}, *activation});
}

void name_convolution(Draft& draft, const Operation& operation) {
  const Shape* weights = draft.constant_shape(operation.input(1));
  if (!operation.is_one_of({"Conv", "ConvTranspose"}) || weights == nullptr || weights->size() != 4 ||
      !draft.is_float(operation.input(1)))
    return;
  if (!operation.input(2).empty() && draft.constant_shape(operation.input(2)) == nullptr) return;
  Operation next{{"Convolution", {operation.input(0), "", ""}}};
  next.layer_name = operation.describe();
  next.weights = operation.input(1);
  next.filters = Filters::of(operation, *weights, draft.constant(operation.input(2)));
  const auto& [down, along] = next.filters.window.slides();
  if (!next.filters.window.is_transposed() || down.stride * along.stride <= DirectConvolution::kMostPhases)
    draft.replace(operation, std::move(next));
}

void name_linear(Draft& draft, const Operation& operation) {
  const Shape* weights = draft.constant_shape(operation.input(1));
  if (!operation.is_one_of({"MatMul", "Gemm"}) || weights == nullptr || weights->size() != 2 ||
      count_of(*weights) == 0 || !draft.is_float(operation.input(1)))
    return;
  Tensor::byte_size(ElementType::float32, *weights);
  Operation next{{"Linear", {operation.input(0), "", ""}, operation.outputs}};
  next.layer_name = operation.describe();
  next.weights = operation.input(1);
  next.is_transposed = operation.is("Gemm") && operation.integer("transB", 0) != 0;
  next.filters.inputs = (*weights)[next.is_transposed ? 1 : 0];
  next.filters.outputs = (*weights)[next.is_transposed ? 0 : 1];
  next.filters.bias.resize(next.filters.outputs);
  if (operation.is("Gemm")) {
    const auto bias = operation.input(2).empty() ? next.filters.bias : for_each_output(draft, operation.input(2), next);
    if (!bias || operation.integer("transA", 0) != 0 || real_of(operation, "alpha", 1) != 1 ||
        real_of(operation, "beta", 1) != 1)
      return;
    next.filters.bias = *bias;
  }
  draft.replace(operation, std::move(next));
}

void fold_padding(Draft& draft, const Operation& convolution) {
  const Operation* pad = convolution.is("Convolution") ? draft.private_source(convolution.input(0), {"Pad"}) : nullptr;
  const Window& window = convolution.filters.window;
  if (pad == nullptr || !window.is_fixed() || window.is_transposed() || pad->text("mode", "constant") != "constant")
    return;
  const Tensor amounts = draft.constant(pad->input(1));
  const bool adds_zeros = pad->input(2).empty() || draft.number(pad->input(2)) == 0;
  if (!adds_zeros || !pad->input(3).empty() || amounts.type() != ElementType::int64 || amounts.count() != 8) return;
  const std::span pads = amounts.elements<const Extent>();
  if (std::ranges::min(pads) < 0 || pads[0] != 0 || pads[1] != 0 || pads[4] != 0 || pads[5] != 0) return;
  Operation next = convolution;
  next.inputs[0] = pad->input(0);
  next.filters.window.pad(0, pads[2], pads[6]);
  next.filters.window.pad(1, pads[3], pads[7]);
  draft.replace(convolution, std::move(next));
}

void fold_scale_or_shift(Draft& draft, const Operation& operation) {
  for (std::size_t side = 0; side < 2 && operation.is_one_of({"Add", "Mul", "BatchNormalization"}); ++side) {
    const Operation* layer = layer_behind(draft, operation.input(side));
    if (layer == nullptr || has_activation(*layer) || !layer->input(kBefore).empty() || !layer->input(kAfter).empty())
      continue;
    std::optional<Affine> affine;
    if (operation.is("BatchNormalization")) {
      if (side == 0 && layer->is("Convolution")) affine = affine_of_norm(draft, operation, layer->filters.outputs);
    } else if (const auto numbers = for_each_output(draft, operation.input(1 - side), *layer)) {
      affine = operation.is("Mul") ? Affine{.gains = *numbers} : Affine{.shifts = *numbers};
    }
    if (!affine) continue;
    Operation next = *layer;
    affine->apply_to(next);
    draft.replace(operation, std::move(next));
  }

  // On its own, a norm of a map is a depthwise convolution of one tap, into which an activation can go.
  const Extent channels = draft.fixed_size(operation.input(0), 1).value_or(0);
  if (!operation.is("BatchNormalization") || draft.rank_of(operation.input(0)) != 4U || channels == 0) return;
  if (!draft.usual_size(operation.input(0), 0)) return;
  if (const std::optional<Affine> affine = affine_of_norm(draft, operation, channels)) {
    Operation next{{"Convolution", {operation.input(0), "", ""}}};
    next.filters = {{.groups = channels, .inputs = channels, .outputs = channels},
                    Tensor::of({channels, 1, 1, 1}, affine->gains),
                    affine->shifts};
    draft.replace(operation, std::move(next));
  }
}

void fuse_activation(Draft& draft, const Operation& activation) {
  const Operation* layer = activation.is("Activation") ? layer_behind(draft, activation.input(0)) : nullptr;
  if (layer == nullptr || has_activation(*layer) || !layer->input(kAfter).empty()) return;
  Operation next = *layer;
  next.activation = activation.activation;
  draft.replace(activation, std::move(next));
}

void fuse_residual(Draft& draft, const Operation& sum) {
  for (std::size_t side = 0; side < 2 && sum.is("Add") && draft.have_same_shape(sum.input(0), sum.input(1)); ++side) {
    const Operation* layer = layer_behind(draft, sum.input(side));
    if (layer == nullptr || !layer->input(kAfter).empty()) continue;
    Operation next = *layer;
    next.inputs[has_activation(next) || !next.input(kBefore).empty() ? kAfter : kBefore] = sum.input(1 - side);
    draft.replace(sum, std::move(next));
  }
}

/// A 1 x 1 layer on [repeated a, b] is the repeated product with a, plus the product with b. The first then takes a
/// quarter of the pixels or fewer, and the repeated map is never written.
void move_ahead_of_upsampling(Draft& draft, const Operation& convolution) {
  if (!convolution.is("Convolution") || !convolution.filters.window.is_pointwise() || convolution.filters.groups != 1 ||
      !convolution.input(kBefore).empty() || convolution.weights.empty()) {
    return;
  }
  const Operation* concat = draft.private_source(convolution.input(0), {"Concat"});
  if (concat == nullptr || concat->integer("axis", 0) != 1 || concat->inputs.size() != 2) return;
  // The Concat's rounding may go only if the layer rounds both parts in the same way.
  const auto& quantised = convolution.filters.quantised;
  if (concat->coding && (!quantised || quantised->input != *concat->coding)) return;
  for (std::size_t side = 0; side < 2; ++side) {
    const Operation* resize = draft.private_source(concat->input(side), {"Resize"});
    const std::optional<Extent> scale = resize != nullptr ? repetition_of(draft, *resize) : std::nullopt;
    const Extent channels = scale ? draft.fixed_size(resize->input(0), 1).value_or(0) : 0;
    if (channels <= 0 || channels >= convolution.filters.inputs) continue;

    Operation small = convolution;
    small.inputs = {resize->input(0), "", ""};
    small.activation = {};
    small.coding.reset();
    small.filters.inputs = channels;
    std::ranges::fill(small.filters.bias, 0);
    Operation large = convolution;
    large.inputs = {concat->input(1 - side), concat->input(side), convolution.input(kAfter)};
    large.filters.inputs -= channels;
    large.enlargement = *scale;
    side == 0 ? large.first_input += channels : small.first_input += large.filters.inputs;
    // The Resize's output now names the small product, whose type the draft does not know. No later rewrite asks.
    draft.replace(*resize, std::move(small));
    draft.replace(convolution, std::move(large));
    return;
  }
}

}  // namespace tercel::cpu
