#include <algorithm>
#include <set>

#include "backends/tensorrt/legalise/rewrites.h"
#include "graph/constant.h"
#include "graph/edit.h"
#include "passes/scope.h"
#include "passes/spell_out.h"

namespace tercel::tensorrt {
namespace {

constexpr std::int64_t kMiddleOfUint8 = 128;

/// Of the levels that the node gives or takes.
ElementType level_type(const Node& node, const Scope& scope) {
  return scope.element(node.is("QuantizeLinear") ? node.outputs.at(0) : node.inputs.at(0));
}

/// Whether its levels are those of int8 around 0, or the same in uint8.
bool is_centered(const Node& node, const Scope& scope) {
  const ElementType type = level_type(node, scope);
  if (type != ElementType::int8 && type != ElementType::uint8) return false;
  if (node.inputs.size() < 3 || node.inputs[2].empty()) return type == ElementType::int8;
  const Constant* zero = scope.constant(node.inputs[2]);
  const auto is_middle = [&](std::int64_t level) { return level == (type == ElementType::int8 ? 0 : kMiddleOfUint8); };
  return zero != nullptr && std::ranges::all_of(integer_elements(*zero).value_or(Index{-1}), is_middle);
}

/// The levels that only centered nodes touch, from a QuantizeLinear or a constant to each DequantizeLinear.
std::set<std::string> centered_levels(const GraphModel& model) {
  std::set<std::string> centered;
  std::set<std::string> others;
  for (const ValueInfo& output : model.graph.outputs) others.insert(output.name);
  for_each_node(model, [&](const Node& node, const Scope& scope) {
    const bool is_fit = node.is_one_of({"QuantizeLinear", "DequantizeLinear"}) && is_centered(node, scope);
    if (is_fit && node.is("QuantizeLinear")) centered.insert(node.outputs[0]);
    if (is_fit && scope.constant(node.inputs[0]) != nullptr) centered.insert(node.inputs[0]);
    if (!is_fit || !node.is("DequantizeLinear")) others.insert(node.inputs.begin(), node.inputs.end());
  });
  std::erase_if(centered, [&](const std::string& name) { return others.contains(name); });
  return centered;
}

void shift_to_int8(const NodeSite& site) {
  if (site.node.is("QuantizeLinear") && site.has_input(2)) erase_attribute(site.node, "output_dtype");
  for (const std::size_t index : {0, 2}) {
    const Constant* levels = site.has_input(index) ? site.scope.constant(site.node.inputs[index]) : nullptr;
    if (levels == nullptr || levels->element != ElementType::uint8) continue;
    const Tensor shifted(ElementType::int8, levels->shape);
    std::ranges::transform(integer_elements(*levels).value_or(Index()), shifted.elements<std::int8_t>().begin(),
                           [](std::int64_t level) { return static_cast<std::int8_t>(level - kMiddleOfUint8); });
    site.node.inputs[index] = site.builder.constant(shifted);
  }
}

std::optional<Expr> as_arithmetic(const NodeSite& site) {
  const ElementType type = level_type(site.node, site.scope);
  const bool is_8_bits = type == ElementType::int8 || type == ElementType::uint8;
  if ((!is_8_bits && type != ElementType::int32) || site.element(1) != ElementType::float32 ||
      site.node.integer("block_size", 0) != 0) {
    return std::nullopt;
  }
  return quantization_as_arithmetic(site);
}

}  // namespace

void center_quantization(GraphModel& model) {
  const std::set<std::string> centered = centered_levels(model);
  rewrite_nodes(model, "levels", [&](const NodeSite& site) -> std::optional<Expr> {
    const Node& node = site.node;
    if (!node.is_one_of({"QuantizeLinear", "DequantizeLinear"})) return std::nullopt;
    if (!centered.contains(node.is("QuantizeLinear") ? node.outputs[0] : node.inputs[0])) return as_arithmetic(site);
    shift_to_int8(site);
    return std::nullopt;
  });
}

}  // namespace tercel::tensorrt
