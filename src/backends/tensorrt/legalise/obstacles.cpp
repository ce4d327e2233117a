// What TensorRT's parser and builder refuse, from the tables of operators that NVIDIA publishes for 8.6 and 10, and
// from trials with TensorRT-RTX.

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>

#include "backends/tensorrt/legalise/rewrites.h"
#include "base/text.h"
#include "graph/constant.h"
#include "passes/scope.h"

namespace tercel::tensorrt {
namespace {

constexpr Words kInNoRelease{"AffineGrid",
                             "Bernoulli",
                             "BitShift",
                             "BitwiseAnd",
                             "BitwiseNot",
                             "BitwiseOr",
                             "BitwiseXor",
                             "BlackmanWindow",
                             "CenterCropPad",
                             "Col2Im",
                             "Compress",
                             "ConcatFromSequence",
                             "ConvInteger",
                             "DFT",
                             "Det",
                             "DynamicQuantizeLinear",
                             "HammingWindow",
                             "HannWindow",
                             "ImageDecoder",
                             "MatMulInteger",
                             "MaxRoiPool",
                             "MaxUnpool",
                             "MelWeightMatrix",
                             "Multinomial",
                             "NegativeLogLikelihoodLoss",
                             "Optional",
                             "OptionalGetElement",
                             "OptionalHasElement",
                             "QLinearConv",
                             "QLinearMatMul",
                             "RegexFullMatch",
                             "SequenceAt",
                             "SequenceConstruct",
                             "SequenceEmpty",
                             "SequenceErase",
                             "SequenceInsert",
                             "SequenceLength",
                             "SequenceMap",
                             "SoftmaxCrossEntropyLoss",
                             "SplitToSequence",
                             "StringConcat",
                             "StringNormalizer",
                             "StringSplit",
                             "TfIdfVectorizer",
                             "Unique"};
constexpr Words kNotIn8{"DeformConv", "Hardmax", "STFT"};
constexpr Words kNotInRtx{"DeformConv", "NonMaxSuppression", "NonZero"};

using Reason = std::string;  // Empty if there is none.

Reason check_operator(const Node& node, const Scope& /*scope*/, Release release) {
  if (!canonical_domain(node.domain).empty() && node.domain != "trt" && node.domain != "trt.plugins")
    return fmt::format("its operator is of the domain {}", node.domain);
  const bool is_missing = node.is_one_of(kInNoRelease) || (release == Release::v8_6 && node.is_one_of(kNotIn8)) ||
                          (release == Release::rtx && node.is_one_of(kNotInRtx));
  return is_missing ? "there is no such operator" : "";
}

Reason check_types(const Node& node, const Scope& scope, Release release) {
  constexpr std::size_t kMostAxes = 8;
  using enum ElementType;
  for (const auto* values : {&node.inputs, &node.outputs}) {
    for (const std::string& value : *values) {
      const Type& type = scope.type(value);
      const bool is_missing = std::ranges::count(std::array{string, uint64, complex64, complex128}, type.element) > 0 ||
                              (release == Release::v8_6 && type.element >= bfloat16);
      if (is_missing || type.kind > Type::Kind::tensor) return fmt::format("'{}' is a {}", value, type.to_string());
      if (scope.rank(value) > kMostAxes) return fmt::format("'{}' has more than {} axes", value, kMostAxes);
    }
  }
  return "";
}

/// It clamps them, which only a slice's bounds survive.
Reason check_wide_integers(const Node& node, const Scope& scope, Release release) {
  if (release != Release::v8_6 || node.is("Slice")) return "";
  for (const std::string& input : node.inputs) {
    const Constant* constant = scope.constant(input);
    if (constant != nullptr && constant->element == ElementType::int64 &&
        !std::ranges::all_of(integer_elements(*constant).value_or(Index()),
                             std::in_range<std::int32_t, std::int64_t>)) {
      return fmt::format("'{}' needs more than 32 bits", input);
    }
  }
  return "";
}

Reason check_axes(const Node& node, const Scope& scope, Release /*release*/) {
  const bool is_reduction = canonical_domain(node.domain).empty() && node.op_type.starts_with("Reduce");
  std::size_t index = node.inputs.size();
  if (is_reduction || node.is_one_of({"CumSum", "Squeeze", "Unsqueeze"})) index = 1;
  if (node.is_one_of({"Pad", "Slice"})) index = 3;
  const bool is_computed =
      index < node.inputs.size() && !node.inputs[index].empty() && scope.constant(node.inputs[index]) == nullptr;
  return is_computed ? "its axes are computed" : "";
}

Reason check_settings(const Node& node, const Scope& scope, Release release) {
  constexpr std::int64_t kMostRanked = 3840;
  if (node.is_one_of({"AveragePool", "LpPool", "MaxPool"})) {
    if (node.integers("kernel_shape", {}).size() > 3) return "it pools along more than three axes";
    if (std::ranges::max(node.integers("dilations", {1})) > 1) return "it is dilated";
    if (node.outputs.size() > 1) return "it gives indices";
  }
  if (node.is("TopK") && node.inputs.size() > 1 && scope.constant(node.inputs[1]) != nullptr &&
      integer_elements(*scope.constant(node.inputs[1])) > Index{kMostRanked}) {
    return fmt::format("it takes more than {} elements", kMostRanked);
  }
  // For ScatterElements that takes a plugin, which TensorRT-RTX lacks. 8.6 would overwrite, and say nothing.
  const bool has_plugin = release == Release::v10 || release == Release::v11;
  if ((node.is("ScatterND") || (node.is("ScatterElements") && !has_plugin)) && node.text("reduction", "none") != "none")
    return "it reduces";
  if (node.is("GridSample") && scope.rank(node.inputs.at(0)).value_or(4) != 4) return "its input has not four axes";
  return "";
}

Reason check_resize(const Node& node, const Scope& /*scope*/, Release /*release*/) {
  if (!node.is("Resize")) return "";
  if (node.integer("antialias", 0) != 0) return "it is antialiased";
  if (node.text("keep_aspect_ratio_policy", "stretch") != "stretch") return "it keeps the aspect ratio";
  const std::string coordinates = node.text("coordinate_transformation_mode", "");
  if (coordinates == "tf_crop_and_resize") return "it crops";
  return coordinates == "half_pixel_symmetric" ? "its coordinates are half_pixel_symmetric" : "";
}

bool differs_with_open_sizes(const Node& branching, const Scope& scope, std::size_t output) {
  std::vector<std::optional<Dims>> shapes;
  for (const Attribute& attribute : branching.attributes) {
    for (const Graph& branch : attribute.graphs)
      shapes.push_back(scope.inner(branch).type(branch.outputs.at(output).name).shape);
  }
  const auto is_open = [](const Dim& dim) { return !dim.constant(); };
  return std::ranges::count_if(scope.type(branching.outputs[output]).shape.value_or(Dims()), is_open) > 1 &&
         shapes.size() == 2 && shapes[0] && shapes[1] && shapes[0] != shapes[1];
}

/// Its builder stops at these with an internal error.
Reason check_rtx(const Node& node, const Scope& scope, Release release) {
  if (release != Release::rtx) return "";
  if (node.is("Range") && scope.element(node.inputs.at(0)) == ElementType::float32 &&
      std::ranges::any_of(node.inputs, [&](const std::string& input) { return scope.is_data(input); })) {
    return "its length depends on floats of an input";
  }
  for (std::size_t i = 0; node.is("If") && i < node.outputs.size(); ++i) {
    if (differs_with_open_sizes(node, scope, i)) return "its branches give different shapes, with several open sizes";
  }
  return "";
}

constexpr std::array kChecks{check_operator, check_types, check_wide_integers, check_axes, check_settings,
                             check_resize,   check_rtx};

}  // namespace

std::vector<std::string> find_obstacles(const GraphModel& model, Release release) {
  std::vector<std::string> obstacles;
  for_each_node(model, [&](const Node& node, const Scope& scope) {
    if (std::ranges::any_of(model.functions, [&](const Function& function) {
          return function.domain == node.domain && function.name == node.op_type;
        })) {
      return;  // The parser inlines it.
    }
    for (const auto check : kChecks) {
      const Reason reason = check(node, scope, release);
      if (!reason.empty()) return obstacles.push_back(fmt::format("{}, since {}", node.describe(), reason));
    }
  });
  return obstacles;
}

}  // namespace tercel::tensorrt
