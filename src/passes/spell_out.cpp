#include "passes/spell_out.h"

#include <algorithm>

#include "base/text.h"

namespace tercel {
namespace {

/// Pads with zeros beforehand, so that the pool itself counts no padding.
void move_padding_out(const NodeSite& site, const Index& pads) {
  const std::size_t axes = pads.size() / 2;
  Index all(2 * (axes + 2));
  std::ranges::copy(std::span(pads).first(axes), all.begin() + 2);
  std::ranges::copy(std::span(pads).last(axes), all.end() - std::ssize(pads) / 2);
  site.node.inputs[0] = op("Pad", {site.input(0), all}).name();
  erase_attribute(site.node, "count_include_pad");
}

/// The scale or the zero point, in floats that broadcast along the node's axis. `rank` is that of the output.
Expr parameter(const NodeSite& site, std::size_t index, std::int64_t rank) {
  const Expr floats = to_float(site.input(index));
  if (site.scope.rank(site.node.inputs[1]) == 0 || rank == 0) return op("Reshape", {floats, Index()});
  const std::int64_t axis = (site.node.integer("axis", 1) % rank + rank) % rank;
  if (const std::int64_t block = site.node.integer("block_size", 0); block > 0)
    return op("Gather", {floats, count_up(size_of(site.input(0), axis)) / block}, {integer_attribute("axis", axis)});
  Index shape(rank, 1);
  shape[axis] = -1;
  return op("Reshape", {floats, shape});
}

}  // namespace

void spell_out_ceil_mode(const NodeSite& site) {
  Node& node = site.node;
  if (node.text("auto_pad", "NOTSET") != "NOTSET") return;
  const Index kernel = node.integers("kernel_shape", {});
  const std::size_t axes = kernel.size();
  const Index strides = node.integers("strides", Index(axes, 1));
  const Index stated = node.integers("pads", Index(2 * axes));

  // Rounding up is more padding at the end, but never so much that a window holds nothing else.
  Index pads = stated;
  for (std::size_t axis = 0; axis < axes && node.integer("ceil_mode", 0) != 0; ++axis)
    pads[axes + axis] = std::min(pads.at(axes + axis) + strides.at(axis) - 1, kernel[axis] - 1);
  erase_attribute(node, "ceil_mode");

  const std::size_t half = pads.size() / 2;
  const bool is_even = pads == stated && std::ranges::equal(std::span(pads).first(half), std::span(pads).last(half));
  if (node.integer("count_include_pad", 0) != 0 && !is_even) {
    move_padding_out(site, stated);
    std::ranges::transform(pads, stated, pads.begin(), std::minus());
  }
  set_attribute(node, integers_attribute("pads", pads));
}

std::optional<Expr> quantization_as_arithmetic(const NodeSite& site) {
  const Node& node = site.node;
  const ElementType type = site.scope.element(node.outputs.at(0));
  const std::optional<std::size_t> known_rank = site.scope.rank(node.outputs[0]);
  const bool quantises = node.is("QuantizeLinear");
  if (!(quantises ? is_one_of(to_string(type), {"int8", "uint8", "int16", "uint16"})
                  : is_one_of(to_string(type), {"float32", "float16", "bfloat16"})) ||
      (!known_rank && site.scope.rank(node.inputs.at(1)) != 0)) {
    return std::nullopt;
  }
  const auto rank = static_cast<std::int64_t>(known_rank.value_or(0));
  const Expr x = site.element(0) == ElementType::float32 ? site.input(0) : to_float(site.input(0));
  const Expr scale = parameter(site, 1, rank);
  const Operand zero = site.has_input(2) ? Operand(parameter(site, 2, rank)) : Operand(0.0F);
  if (!quantises) {
    const Expr reals = (x - zero) * scale;
    return type == ElementType::float32 ? reals : cast(reals, type);
  }
  const auto levels = static_cast<float>(1 << (8 * element_size(type)));
  const float lowest = type == ElementType::int8 || type == ElementType::int16 ? -levels / 2 : 0;
  return cast(clip(op("Round", {x / scale}) + zero, lowest, lowest + levels - 1), type);
}

}  // namespace tercel
