// Makes sense of QuantizeLinear and DequantizeLinear: layers multiply codes, and maps are stored as codes.

#include <cmath>
#include <numeric>

#include "cpu/layers/narrow_convolution.h"
#include "cpu/plan/rewrites.h"
#include "graph/flow.h"

namespace tercel::cpu {
namespace {

/// That of a QuantizeLinear or a DequantizeLinear, if it is one for all elements. Signed codes count from -128.
std::optional<Coding> coding_of(const Draft& draft, const Operation& operation, ElementType type) {
  const std::optional<float> step = draft.number(operation.input(1));
  const bool is_signed = type == ElementType::int8;
  if (!step || !std::isnormal(*step) || *step < 0 || (!is_signed && type != ElementType::uint8)) return std::nullopt;
  std::uint8_t zero = 0;
  if (!operation.input(2).empty()) {
    const Tensor stated = draft.constant(operation.input(2));
    if (stated.type() != type || stated.count() != 1) return std::nullopt;
    zero = stated.elements<const std::uint8_t>().front();
  }
  return Coding{*step, static_cast<std::uint8_t>(is_signed ? zero ^ 0x80U : zero)};
}

/// For each output of a layer whose weights are signed bytes times one number for each output.
std::optional<std::vector<float>> steps_of(const Draft& draft, const Operation& layer) {
  const Node* source = draft.dequantizer_of(layer.weights);
  if (source == nullptr) return std::nullopt;
  const ElementType type = draft.type_of(source->inputs[0]).element;
  const Tensor zeros = draft.constant(source->inputs.size() > 2 ? source->inputs[2] : "");
  const auto is_centred = [&](std::uint8_t zero) { return zero == (type == ElementType::int8 ? 0 : 128); };
  const bool are_signed = zeros.type() == ElementType::undefined
                              ? type == ElementType::int8
                              : element_size(zeros.type()) == 1 && zeros.type() == type &&
                                    std::ranges::all_of(zeros.elements<const std::uint8_t>(), is_centred);
  const Tensor scales = draft.constant(source->inputs[1]);
  const std::span steps = scales.elements<const float>();
  if (!are_signed) return std::nullopt;
  if (steps.size() == 1) return std::vector(layer.filters.outputs, steps.front());
  const std::size_t outputs_axis = layer.is("Linear") && !layer.is_transposed ? 1 : 0;
  if (checked_axis(source->integer("axis", 1), draft.constant_shape(layer.weights)->size()) != outputs_axis)
    return std::nullopt;
  return std::vector(steps.begin(), steps.end());
}

/// The coding that a value is known to be rounded to. It outlasts what only selects elements.
std::optional<Coding> coding_behind(const Draft& draft, const std::string& value) {
  constexpr int kMostSteps = 8;
  const Operation* source = draft.source(value);
  for (int step = 0; step < kMostSteps && source != nullptr && only_selects(*source); ++step)
    source = draft.source(source->input(0));
  return source != nullptr ? source->coding : std::nullopt;
}

/// A value as a function of the codes of a map.
struct Curve {
  std::string map;
  std::array<float, kCodes> values;  ///< For each code.
};

Curve decoded(std::string map, const CodeTable& codes, Coding coding) {
  Curve curve{std::move(map)};
  best_kernels().convert({.codes = codes.data(), .coding = coding}, {curve.values.data()}, 1, kCodes);
  return curve;
}

std::optional<Curve> curve_of(const Draft& draft, const std::string& value, int most_steps) {
  const Operation* source = draft.source(value);
  if (source == nullptr || most_steps < 0) return std::nullopt;
  if (source->is("Lookup")) return decoded(source->input(0), *source->table, source->coding.value());
  if (source->is("Convolution") && source->coding) {
    CodeTable all;
    std::iota(all.begin(), all.end(), 0);
    return decoded(value, all, *source->coding);
  }
  if (!source->is_one_of({"Activation", "Mul"})) return std::nullopt;
  std::optional<Curve> curve = curve_of(draft, source->input(0), most_steps - 1);
  if (!curve) return std::nullopt;
  if (source->is("Activation")) {
    best_kernels().activate(source->activation, {curve->values.data()}, {curve->values.data()}, 1, kCodes);
    return curve;
  }
  const std::optional<Curve> factor = curve_of(draft, source->input(1), most_steps - 1);
  if (!factor || factor->map != curve->map) return std::nullopt;
  std::ranges::transform(curve->values, factor->values, curve->values.begin(), std::multiplies());
  return curve;
}

bool joins_maps(const Draft& draft, const Operation& concat) {
  const auto is_map = [&](const std::string& part) {
    return draft.rank_of(part) == 4U && draft.fixed_size(part, 1) > 0 && draft.usual_size(part, 0) > 0;
  };
  return concat.integer("axis", 0) == 1 && std::ranges::all_of(concat.inputs, is_map);
}

}  // namespace

void name_rounding(Draft& draft, const Operation& last) {
  const Operation* first = last.is("DequantizeLinear") ? draft.source(last.input(0)) : nullptr;
  if (first == nullptr || !first->is("QuantizeLinear") || !draft.is_float(first->input(0))) return;
  const ElementType type = draft.type_of(last.input(0)).element;
  Operation next{{"Rounding", {first->input(0)}}};
  next.coding = coding_of(draft, last, type);
  if (next.coding && next.coding == coding_of(draft, *first, type)) draft.replace(last, std::move(next));
}

void quantise_layer(Draft& draft, const Operation& layer) {
  if (!layer.is_one_of({"Convolution", "Linear"}) || layer.filters.quantised ||
      !NarrowConvolution::suits(layer.filters))
    return;
  const std::optional<Coding> coding = coding_behind(draft, layer.input(0));
  std::optional<std::vector<float>> steps = coding ? steps_of(draft, layer) : std::nullopt;
  if (!coding || !steps) return;
  Operation next = layer;
  next.filters.quantised = {*coding, *std::move(steps)};
  // The layer rounds what it reads, so nothing has to be stored in between.
  if (const Operation& source = *draft.source(layer.input(0)); source.is("Rounding")) next.inputs[0] = source.input(0);
  draft.replace(layer, std::move(next));
}

void fuse_rounding(Draft& draft, const Operation& rounding) {
  if (!rounding.is("Rounding")) return;
  const Operation* source = draft.private_source(rounding.input(0), {"Convolution", "Concat"});
  if (source == nullptr || source->coding || (source->is("Concat") && !joins_maps(draft, *source))) return;
  Operation next = *source;
  next.coding = rounding.coding;
  draft.replace(rounding, std::move(next));
}

/// ONNX Runtime's tools round before an activation, after it, and inside it.
void tabulate(Draft& draft, const Operation& rounding) {
  constexpr int kMostSteps = 2;
  if (!rounding.is("Rounding")) return;
  const std::optional<Curve> curve = curve_of(draft, rounding.input(0), kMostSteps);
  if (!curve || curve->map == rounding.input(0)) return;
  const auto table = std::make_shared<CodeTable>();
  best_kernels().convert({curve->values.data()}, {.codes = table->data(), .coding = rounding.coding.value()}, 1,
                         kCodes);
  Operation next{{"Lookup", {curve->map}}};
  next.coding = rounding.coding;
  next.table = table;
  draft.replace(rounding, std::move(next));
}

}  // namespace tercel::cpu
