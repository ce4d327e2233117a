#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/text.h"
#include "passes/opsets/changes.h"

namespace tercel::opsets {
namespace {

constexpr Words kFloats8{"float8e4m3fn", "float8e4m3fnuz", "float8e5m2", "float8e5m2fnuz"};
constexpr Words kShortIntegers{"int8", "uint8", "int16", "uint16"};
constexpr Words kHalves{"float16", "bfloat16"};

struct NewTypes {
  std::int64_t since;
  Words types;
};

constexpr Table<NewTypes> kNewTypes{
    {13, {"bfloat16"}}, {19, kFloats8}, {21, {"int4", "uint4"}}, {23, {"float4e2m1"}}, {24, {"float8e8m0"}},
};

/// Types that an operator took later than the set which brought them.
struct GainedTypes {
  std::int64_t since;
  Words operators;
  Words types;
  ElementType stand_in = ElementType::undefined;  ///< That holds their values, and that the operator took before.
};

using enum ElementType;

constexpr Table<GainedTypes> kGainedTypes{
    {12, {"Clip", "Max", "MaxPool", "Min", "ReduceMax", "ReduceMin"}, kShortIntegers, float32},
    {13, {"Pad"}, {"bool"}, uint8},
    {13, {"Pad"}, {"string", "complex64", "complex128"}},
    {14, {"Add", "Div", "Mul", "Sub"}, kShortIntegers, int32},
    {14, {"BatchNormalization", "Trilu"}, {"bfloat16"}, float32},
    {14, {"CumSum"}, kHalves, float32},
    {14, {"Relu"}, kShortIntegers, float32},
    {15, {"Pow"}, {"bfloat16"}, float32},
    {16, {"GreaterOrEqual", "LeakyRelu", "LessOrEqual", "PRelu", "Where"}, {"bfloat16"}, float32},
    {16, {"If", "Loop", "Scan"}, {"bfloat16"}},
    {19, {"DequantizeLinear", "QuantizeLinear"}, kHalves, float32},
    {19, {"QuantizeLinear"}, {"int32"}, float32},
    {19, {"Equal"}, {"string"}},
    {20, {"ConstantOfShape"}, kFloats8},
    {20, {"IsInf"}, kHalves, float32},
    {20, {"IsInf", "IsNaN"}, kFloats8, float32},
    {20, {"ReduceMax", "ReduceMin"}, {"bool"}, uint8},
    {21, {"Flatten", "Pad", "QLinearMatMul", "Squeeze", "Transpose", "Unsqueeze"}, kFloats8},
    {21, {"QLinearMatMul"}, kHalves, float32},
    {22,
     {"Acos",
      "Acosh",
      "Asin",
      "Asinh",
      "Atan",
      "Atanh",
      "AveragePool",
      "Bernoulli",
      "Conv",
      "ConvTranspose",
      "Cos",
      "Cosh",
      "DeformConv",
      "Det",
      "Dropout",
      "Elu",
      "EyeLike",
      "GlobalAveragePool",
      "GlobalLpPool",
      "GlobalMaxPool",
      "GridSample",
      "GRU",
      "HardSigmoid",
      "HardSwish",
      "InstanceNormalization",
      "LpNormalization",
      "LpPool",
      "LSTM",
      "MaxPool",
      "MaxRoiPool",
      "MaxUnpool",
      "Mish",
      "Multinomial",
      "NegativeLogLikelihoodLoss",
      "RandomNormal",
      "RandomNormalLike",
      "RandomUniform",
      "RandomUniformLike",
      "RNN",
      "RoiAlign",
      "Round",
      "Selu",
      "Sin",
      "Sinh",
      "Softplus",
      "Softsign",
      "Tan",
      "ThresholdedRelu"},
     {"bfloat16"},
     float32},
    {22, {"Dropout"}, kFloats8},
    {24, {"SplitToSequence"}, {"bfloat16"}},
    {24, {"TopK"}, {"bfloat16"}, float32},
};

/// Of a tensor, or of the tensors that a sequence or an optional value holds.
ElementType innermost(const Type& type) { return type.inner ? innermost(*type.inner) : type.element; }

/// The node again, between casts.
Expr in_stand_in(const Conversion& site, const GainedTypes& gained) {
  const auto is_gained = [&](ElementType type) { return is_one_of(to_string(type), gained.types); };
  Node node = site.node;
  for (std::string& input : node.inputs) {
    if (is_gained(site.scope.element(input))) input = cast({site.builder, input}, gained.stand_in).name();
  }
  if (is_gained(static_cast<ElementType>(node.integer("dtype", 0))))
    set_attribute(node, integer_attribute("dtype", static_cast<int>(gained.stand_in)));
  std::ranges::fill(node.outputs, "");
  const std::vector<std::string> results = site.builder.add(std::move(node));

  const auto restored = [&](std::size_t output) {
    const Expr result(site.builder, results[output]);
    const ElementType type = site.scope.element(site.node.outputs[output]);
    return is_gained(type) ? cast(result, type) : op("Identity", {result});
  };
  for (std::size_t output = 1; output < results.size(); ++output) site.give(output, restored(output));
  return restored(0);
}

}  // namespace

bool has_gained_types(const Node& node, std::int64_t since) {
  return std::ranges::any_of(kGainedTypes, [&](const GainedTypes& gained) {
    return gained.since == since && node.is_one_of(gained.operators);
  });
}

std::optional<Expr> avoid_gained_types(const Conversion& site) {
  std::vector<std::string> values = site.node.inputs;
  values.insert(values.end(), site.node.outputs.begin(), site.node.outputs.end());
  for (const GainedTypes& gained : kGainedTypes) {
    if (gained.since != site.opset || !site.node.is_one_of(gained.operators)) continue;
    for (const std::string& value : values) {
      const std::string_view type = to_string(innermost(site.scope.type(value)));
      if (!is_one_of(type, gained.types)) continue;
      if (gained.stand_in == ElementType::undefined)
        refuse(fmt::format("it takes {} from opset {}", type, gained.since));
      return in_stand_in(site, gained);
    }
  }
  return std::nullopt;
}

void require_type(const Type& type, std::int64_t opset) {
  constexpr std::int64_t kOptionalsSince = 15;
  if (type.kind == Type::Kind::optional && opset < kOptionalsSince)
    refuse(fmt::format("optional values need opset {}", kOptionalsSince));
  const std::string_view name = to_string(innermost(type));
  for (const NewTypes& added : kNewTypes) {
    if (opset < added.since && is_one_of(name, added.types))
      refuse(fmt::format("{} needs opset {}", name, added.since));
  }
}

}  // namespace tercel::opsets
