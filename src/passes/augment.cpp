#include <unordered_map>

#include "passes/passes.h"
#include "passes/rebuild.h"

namespace tercel {
namespace {

constexpr float kImageNetMean = 0.447F;  // Pads the smaller pictures.

/// Adds the nodes again, reading `input` in place of the graph's own. Constants are shared.
Expr run_again(const Graph& graph, const Expr& input) {
  std::unordered_map<std::string, std::string> names{{graph.inputs.front().name, input.name()}};
  for (const Node& original : graph.nodes) {
    Node node = original;
    for (std::string& name : node.inputs) {
      if (const auto found = names.find(name); found != names.end()) name = found->second;
    }
    node.outputs.assign(node.outputs.size(), "");
    const std::vector<std::string> outputs = input.builder().add(std::move(node));
    for (std::size_t i = 0; i < outputs.size(); ++i) names[original.outputs[i]] = outputs[i];
  }
  return {input.builder(), names.at(graph.outputs.front().name)};
}

/// Shrinks the pictures, and pads them at the bottom and the right to a multiple of the stride.
Expr shrunk(const Expr& pictures, int percent, int stride) {
  Operands sizes;
  Operands padding{Index(6, 0)};
  for (const int axis : {2, 3}) {
    const Expr hundredths = size_of(pictures, axis) * percent;
    sizes.emplace_back(hundredths / 100);
    padding.emplace_back((hundredths + (100 * stride - 1)) / (100 * stride) * stride - sizes.back());
  }
  return op("Pad", {resize_to(pictures, sizes[0], sizes[1], "linear"), list_of(padding), kImageNetMean});
}

Expr at_scale(const Graph& graph, const Expr& pictures, int percent, bool mirrored, int stride) {
  const Expr seen = mirrored ? op("Slice", {pictures, -1, -kToTheEnd, 3, -1}) : pictures;
  const Expr found = run_again(graph, shrunk(seen, percent, stride));
  const Expr boxes = slice(found, 1, 0, 4) / (static_cast<float>(percent) / 100);
  const Expr x = slice(boxes, 1, 0, 1);
  return concat({mirrored ? to_float(size_of(pictures, 3)) - x : x, slice(boxes, 1, 1), slice(found, 1, 4)}, 1);
}

}  // namespace

void augment(GraphModel& model, int levels, int stride) {
  const Graph plain = model.graph;
  // Each level has four times the anchors of the next, so the coarsest has one share of these.
  const std::int64_t finest_shares = std::int64_t{1} << 2 * (levels - 1);
  const std::int64_t shares = (4 * finest_shares - 1) / 3;
  rebuild_outputs(model, "augment", [&](const Expr& pictures, Exprs& outputs) {
    const Expr large = outputs.front();
    const Expr middle = at_scale(plain, pictures, 83, true, stride);
    const Expr small = at_scale(plain, pictures, 67, false, stride);
    outputs = {concat({slice(large, 2, 0, size_of(large, 2) - size_of(large, 2) / shares), middle,
                       slice(small, 2, size_of(small, 2) / shares * finest_shares)},
                      2)};
  });
}

}  // namespace tercel
