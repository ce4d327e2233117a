#include <algorithm>

#include "backends/tensorrt/legalise/rewrites.h"
#include "backends/tensorrt/legalise/scope.h"

namespace tercel::tensorrt {
namespace {

/// Pads with zeros beforehand, so that the pool itself counts no padding.
void move_padding_out(const Site& site, const Index& pads) {
  const std::size_t axes = pads.size() / 2;
  Index all(2 * (axes + 2));
  std::ranges::copy(std::span(pads).first(axes), all.begin() + 2);
  std::ranges::copy(std::span(pads).last(axes), all.end() - std::ssize(pads) / 2);
  site.node.inputs[0] = op("Pad", {site.input(0), all}).name();
  erase_attribute(site.node, "count_include_pad");
}

std::optional<Expr> spell_out(const Site& site) {
  Node& node = site.node;
  if (!node.is_one_of("AveragePool MaxPool") || node.text("auto_pad", "NOTSET") != "NOTSET") return std::nullopt;
  const Index kernel = node.integers("kernel_shape", {});
  const std::size_t axes = kernel.size();
  const Index strides = node.integers("strides", Index(axes, 1));
  const Index stated = node.integers("pads", Index(2 * axes));

  // Rounding up is more padding at the end, but never so much that a window holds nothing else.
  Index pads = stated;
  for (std::size_t axis = 0; axis < axes && node.integer("ceil_mode", 0) != 0; ++axis)
    pads[axes + axis] = std::min(pads[axes + axis] + strides[axis] - 1, kernel[axis] - 1);
  erase_attribute(node, "ceil_mode");

  const bool is_even = pads == stated && std::ranges::equal(std::span(pads).first(axes), std::span(pads).last(axes));
  if (node.integer("count_include_pad", 0) != 0 && !is_even) {
    move_padding_out(site, stated);
    std::ranges::transform(pads, stated, pads.begin(), std::minus());
  }
  set_attribute(node, integers_attribute("pads", pads));
  return std::nullopt;
}

}  // namespace

void spell_out_pooling(GraphModel& model) {
  constexpr std::int64_t kPadsAsInput = 11;
  if (model.opset() >= kPadsAsInput) rewrite_nodes(model, "pooling", spell_out);
}

}  // namespace tercel::tensorrt
