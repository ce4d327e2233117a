#include "formats/imx/operators.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/text.h"
#include "formats/unknown_operators.h"
#include "graph/constant.h"
#include "graph/expr.h"
#include "graph/flow.h"
#include "graph/rearrange.h"

namespace tercel::imx {
namespace {

float real(const Node& node, std::string_view name) {
  const auto found = std::ranges::find(node.attributes, name, &Attribute::name);
  if (found == node.attributes.end() || found->reals.empty()) fail(ErrorKind::model, "it has no {}", name);
  return found->reals.front();
}

/// The multiples of `step` from `lowest` to `highest`.
struct Levels {
  float step;
  float lowest;
  float highest;
};

Levels levels_of(const Node& node, float threshold) {
  const std::int64_t bits = node.integer("num_bits", 0);
  if (bits < 1 || bits > 32 || !(threshold > 0)) fail(ErrorKind::model, "it has {} bits up to {}", bits, threshold);
  const bool is_signed = node.integer("signed", 1) != 0;
  const float step = std::ldexp(threshold, static_cast<int>(is_signed) - static_cast<int>(bits));
  return {step, is_signed ? -threshold : 0, threshold - step};
}

Expr quantize_activations(const Node& node, const Expr& x) {
  const auto [step, lowest, highest] = levels_of(node, real(node, "threshold"));
  return op("Round", {clip(x, lowest, highest) / step}) * step;
}

/// An initialiser, or the value of a Constant node.
std::pair<Shape, std::vector<double>> fixed_input(const Flow& flow, const Node& node, std::size_t input) {
  const std::string& name = node.inputs.at(input);
  const Constant* constant = flow.constant(name);
  if (const Node* source = flow.source(name); source != nullptr) {
    if (source->is("Identity")) return fixed_input(flow, *source, 0);
    for (const Attribute& attribute : source->attributes) {
      if (source->is("Constant") && !attribute.tensors.empty()) constant = attribute.tensors.data();
    }
  }
  std::optional<std::vector<double>> elements = constant == nullptr ? std::nullopt : real_elements(*constant);
  if (!elements) fail(ErrorKind::model, "its input {} is not a constant of floats", name);
  return {constant->shape, *std::move(elements)};
}

Tensor quantize_weights(const Flow& flow, const Node& node) {
  const auto [shape, weights] = fixed_input(flow, node, 0);
  const std::vector<double> thresholds = fixed_input(flow, node, 1).second;
  Shape spread(shape.size(), 1);
  if (node.integer("per_channel", 0) != 0) {
    const std::int64_t axis = node.integer("channel_axis", 0);
    const auto at = static_cast<std::size_t>(axis < 0 ? axis + std::ssize(shape) : axis);
    if (at < shape.size()) spread[at] = shape[at];
  }
  if (element_count(spread) != thresholds.size())
    fail(ErrorKind::model, "it has {} thresholds for weights of {}", thresholds.size(), to_string(shape));

  std::vector<Levels> channels;
  channels.reserve(thresholds.size());
  for (const double threshold : thresholds) channels.push_back(levels_of(node, static_cast<float>(threshold)));
  const std::vector<std::size_t> channel_of = broadcast_elements(spread, shape);
  const Tensor rounded(ElementType::float32, shape);
  for (std::size_t i = 0; i < weights.size(); ++i) {
    const auto [step, lowest, highest] = channels[channel_of[i]];
    rounded.elements<float>()[i] =
        std::nearbyint(std::clamp(static_cast<float>(weights[i]), lowest, highest) / step) * step;
  }
  return rounded;
}

/// From corners [batch, anchors, 4] and scores [batch, anchors, classes], the best boxes of each picture with their
/// scores, classes and anchors, all padded with zeros, and their number.
Exprs suppress(const Node& node, const Expr& boxes, const Expr& scores) {
  const std::int64_t most = node.integer("max_detections", 0);
  const Expr by_class = transpose(scores, {0, 2, 1});
  const Expr kept =
      op("NonMaxSuppression", {boxes, by_class, most, real(node, "iou_threshold"), real(node, "score_threshold")});
  // Rows of picture, class and anchor. Those that are appended fill the places that a picture leaves, with score 0.
  const Expr rows = op("Pad", {kept, Index{0, 0, most, 0}});
  const Expr row_scores = op("Pad", {op("GatherND", {by_class, kept}), Index{0, most}});
  const auto column = [&](int index) { return reshape(slice(rows, 1, index, index + 1), {-1}); };
  const Expr is_own = op("Equal", {column(0), unsqueeze(count_up(size_of(boxes, 0)), 1)});

  const Ranked best = top(row_scores * to_float(is_own), most);
  const Expr is_found = cast(best.values > 0.0F, ElementType::int64);
  const auto chosen = [&](int index) { return op("Gather", {column(index), best.indices}) * is_found; };
  const Expr anchors = chosen(2);
  return {take_rows(boxes, anchors) * unsqueeze(to_float(is_found), 2), best.values,
          cast(chosen(1), ElementType::int32), cast(anchors, ElementType::int32),
          cast(op("ReduceSum", {is_found, 1}), ElementType::int32)};
}

/// Nothing for an operator that is not known.
Exprs lower(const Flow& flow, const Node& node, GraphBuilder& builder) {
  const auto input = [&](std::size_t index) { return Expr(builder, node.inputs.at(index)); };
  if (is_one_of(node.op_type, {"ActivationPOTQuantizer", "ActivationSymmetricQuantizer"}))
    return {quantize_activations(node, input(0))};
  if (is_one_of(node.op_type, {"WeightsPOTQuantizer", "WeightsSymmetricQuantizer"}))
    return {input(0).constant(quantize_weights(flow, node))};
  if (!is_one_of(node.op_type, {"MultiClassNMS", "MultiClassNMSWithIndices"})) return {};
  Exprs results = suppress(node, input(0), input(1));
  if (node.op_type == "MultiClassNMS") results.erase(results.begin() + 3);
  return results;
}

}  // namespace

void lower_operators(GraphModel& model) {
  const Flow flow(model.graph);
  GraphBuilder builder(model.graph, "imx");
  UnknownOperators unknown;
  std::unordered_map<std::string, std::string> weights;  // Their new names. Runtimes look for constants, not copies.
  for (Node& node : builder.take_nodes()) {
    if (node.domain != kQuantizerDomain && node.domain != kNmsDomain) {
      for (std::string& input : node.inputs) {
        if (const auto found = weights.find(input); found != weights.end()) input = found->second;
      }
      builder.add(std::move(node));
      continue;
    }
    const Exprs results = concerning(node.describe(), ErrorKind::model, [&] { return lower(flow, node, builder); });
    if (results.empty()) unknown.add(node.op_type);
    for (std::size_t i = 0; i < std::min(results.size(), node.outputs.size()); ++i) {
      builder.add({"Identity", {results[i].name()}, {node.outputs[i]}});
      if (node.op_type.starts_with("Weights")) weights[node.outputs[i]] = results[i].name();
    }
  }
  unknown.refuse_if_any();
  model.graph = std::move(builder).graph();
  std::erase_if(model.opsets,
                [](const auto& opset) { return opset.first == kQuantizerDomain || opset.first == kNmsDomain; });
}

}  // namespace tercel::imx
