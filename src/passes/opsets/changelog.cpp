#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "passes/opsets/changes.h"

namespace tercel::opsets {
namespace {

std::optional<Expr> refuse_operator(const Conversion& site) {
  refuse(fmt::format("it needs opset {}", site.opset + 1));
}

std::optional<Expr> refuse_sequences(const Conversion& site) {
  const auto is_sequence = [&](const std::string& name) { return site.scope.type(name).kind == Type::Kind::sequence; };
  if (std::ranges::any_of(site.node.outputs, is_sequence))
    refuse(fmt::format("it gives a sequence, which needs opset {}", site.opset + 1));
  return std::nullopt;
}

std::optional<Expr> refuse_optionals(const Conversion& site) {
  const auto is_optional = [&](const std::string& name) { return site.scope.type(name).kind == Type::Kind::optional; };
  if (std::ranges::any_of(site.node.inputs, is_optional) || std::ranges::any_of(site.node.outputs, is_optional))
    refuse("its optional values need opset 16");
  return std::nullopt;
}

std::optional<Expr> require_optional(const Conversion& site) {
  if (!site.has_input(0) || site.scope.type(site.node.inputs[0]).kind != Type::Kind::optional)
    refuse("an input that is not an optional value needs opset 18");
  return std::nullopt;
}

std::optional<Expr> refuse_extreme_reduction(const Conversion& site) {
  const std::string reduction = site.node.text("reduction", "none");
  if (reduction == "max" || reduction == "min") refuse(fmt::format("its reduction {} needs opset 18", reduction));
  return std::nullopt;
}

constexpr Words kQuantizers{"QuantizeLinear", "DequantizeLinear"};
constexpr Words kReductionsButSum{"ReduceL1",   "ReduceL2",  "ReduceLogSum", "ReduceLogSumExp", "ReduceMax",
                                  "ReduceMean", "ReduceMin", "ReduceProd",   "ReduceSumSquare"};

struct NewAttribute {
  std::int64_t since;
  Words operators;
  std::string_view name;
  /// The value that means what the operator did before. If empty, any does for the types that there were then.
  std::string_view neutral;
};

constexpr Table<NewAttribute> kNewAttributes{
    {14, {"BatchNormalization"}, "training_mode", "0"},
    {14, {"GRU", "LSTM", "RNN"}, "layout", "0"},
    {16, {"ScatterElements", "ScatterND"}, "reduction", "none"},
    {18, {"LpPool"}, "dilations", "1"},
    {18, {"Resize"}, "antialias", "0"},
    {18, {"Resize"}, "keep_aspect_ratio_policy", "stretch"},
    {19, {"AveragePool"}, "dilations", "1"},
    {19, {"Cast", "CastLike", "QuantizeLinear"}, "saturate"},
    {24, {"Cast", "CastLike"}, "round_mode"},
};

struct Change {
  std::int64_t since;
  Words operators;
  Rewrite* lower;
  Rewrite* raise = nullptr;
};

/// An operator has one line at most for each set.
constexpr Table<Change> kChanges{
    {12, {"ArgMax", "ArgMin"}, lower_arg_extreme},
    {12, {"Celu"}, write_out_celu},
    {12, {"Clip", "Max", "Min"}, lower_extremes},
    {12, {"Constant"}, lower_constant},
    {12, {"Dropout"}, lower_dropout, raise_dropout},
    {12, {"Einsum", "NegativeLogLikelihoodLoss", "SoftmaxCrossEntropyLoss"}, refuse_operator},
    {12, {"GatherND"}, lower_gather_nd},
    {12, {"GreaterOrEqual", "LessOrEqual"}, write_out_comparison},
    {12, {"Pow"}, lower_power},

    {13, {"Erf"}, nullptr, raise_erf},
    {13, {"Hardmax", "LogSoftmax", "Softmax"}, lower_softmax, raise_softmax},
    {13, {"If", "Loop"}, refuse_sequences},
    {13, kQuantizers, lower_quantization_axis},
    {13, {"ReduceSum", "Squeeze", "Unsqueeze"}, axes_to_attribute, axes_to_input},
    {13, {"Resize"}, fill_resize_inputs, raise_resize},
    {13, {"Split"}, lower_split_sizes, raise_split_sizes},

    {14, {"BatchNormalization"}, lower_batch_norm, raise_batch_norm},
    {14, {"HardSwish"}, write_out_hard_swish},
    {14, {"Identity"}, refuse_sequences},
    {14, {"Relu"}, lower_integer_relu},
    {14, {"Reshape"}, lower_reshape},
    {14, {"Trilu"}, write_out_trilu},

    {15, {"BatchNormalization"}, lower_batch_norm},
    {15, {"Bernoulli", "Optional", "OptionalGetElement", "OptionalHasElement"}, refuse_operator},
    {15, {"CastLike"}, write_out_cast_like},
    {15, {"Shape"}, lower_shape},

    {16, {"GridSample"}, refuse_operator},
    {16, {"Identity", "If", "Loop"}, refuse_optionals},
    {16, {"RoiAlign"}, lower_roi_align, raise_roi_align},

    {17,
     {"BlackmanWindow", "DFT", "HammingWindow", "HannWindow", "MelWeightMatrix", "SequenceMap", "STFT"},
     refuse_operator},
    {17, {"LayerNormalization"}, write_out_layer_norm},

    {18, {"BitwiseAnd", "BitwiseNot", "BitwiseOr", "BitwiseXor", "CenterCropPad", "Col2Im"}, refuse_operator},
    {18, {"GroupNormalization"}, write_out_group_norm},
    {18, {"LpPool"}, lower_lp_pool},
    {18, {"Mish"}, write_out_mish},
    {18, {"OptionalGetElement", "OptionalHasElement"}, require_optional},
    {18, {"Pad"}, spread_pad_axes},
    {18, kReductionsButSum, axes_to_attribute, axes_to_input},
    {18, {"Resize"}, spread_resize_axes},
    {18, {"ScatterElements", "ScatterND"}, refuse_extreme_reduction},
    {18, {"Split"}, lower_split_count, raise_split_count},

    {19, {"DeformConv"}, refuse_operator},
    {19, {"Pad"}, lower_wrapping_pad},
    {19, {"QuantizeLinear"}, nullptr, raise_quantization_input},
    {19, {"Resize"}, lower_symmetric_resize},

    {20, {"AffineGrid", "ImageDecoder", "RegexFullMatch", "StringConcat", "StringSplit"}, refuse_operator},
    {20, {"ConstantOfShape"}, lower_constant_of_shape},
    {20, {"DFT"}, lower_dft, raise_dft},
    {20, {"Gelu"}, write_out_gelu},
    {20, {"GridSample"}, lower_grid_sample, raise_grid_sample},

    // Its scales were one for each group, in a form that ONNX has withdrawn, and are now one for each channel.
    {21, {"GroupNormalization"}, write_out_group_norm, write_out_group_norm},
    {21, kQuantizers, lower_quantization_levels},

    {22, {"AveragePool", "LpPool", "MaxPool"}, lower_last_window},

    {23, {"Attention"}, write_out_attention},
    {23, kQuantizers, lower_quantization_precision},
    {23, {"RMSNormalization"}, write_out_rms_norm},
    {23, {"RotaryEmbedding"}, write_out_rotary_embedding},

    {24, {"Attention"}, lower_attention_cache},
    {24, {"Swish"}, write_out_swish},
    {24, {"TensorScatter"}, refuse_operator},
};

auto concerns(const Node& node, std::int64_t since) {
  return [&node, since](const auto& line) { return line.since == since && node.is_one_of(line.operators); };
}

bool is_neutral(const Attribute& attribute, std::string_view neutral) {
  const auto is_it = [&](const auto& value) { return fmt::format("{}", value) == neutral; };
  return neutral.empty() ||
         (std::ranges::all_of(attribute.integers, is_it) && std::ranges::all_of(attribute.strings, is_it));
}

std::optional<Expr> apply(Rewrite* Change::* direction, std::int64_t since, const Conversion& site) {
  const auto* change = std::ranges::find_if(kChanges, concerns(site.node, since));
  return change == std::end(kChanges) || change->*direction == nullptr ? std::nullopt : (change->*direction)(site);
}

}  // namespace

bool has_changed(const Node& node, std::int64_t since) {
  return std::ranges::any_of(kNewAttributes, concerns(node, since)) ||
         std::ranges::any_of(kChanges, concerns(node, since));
}

std::optional<Expr> lower(const Conversion& site) {
  const std::int64_t since = site.opset + 1;
  for (const NewAttribute& added : kNewAttributes) {
    const Attribute* given = concerns(site.node, since)(added) ? find_attribute(site.node, added.name) : nullptr;
    if (given == nullptr) continue;
    if (!is_neutral(*given, added.neutral)) refuse(fmt::format("its {} needs opset {}", added.name, since));
    erase_attribute(site.node, added.name);
  }
  return apply(&Change::lower, since, site);
}

std::optional<Expr> raise(const Conversion& site) { return apply(&Change::raise, site.opset, site); }

}  // namespace tercel::opsets
