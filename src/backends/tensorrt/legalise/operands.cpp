#include <algorithm>
#include <array>

#include "backends/tensorrt/legalise/rewrites.h"
#include "passes/scope.h"

namespace tercel::tensorrt {
namespace {

bool is_integer(ElementType type) { return type == ElementType::int32 || type == ElementType::int64; }

/// The node again, with other inputs.
Expr with_inputs(const NodeSite& site, const Operands& inputs) {
  return op(site.node.op_type, inputs, site.node.attributes);
}

Expr clip_integers(const NodeSite& site) {
  Expr clipped = op("Identity", {site.input(0)});
  if (site.has_input(1)) clipped = op("Max", {clipped, site.input(1)});
  return site.has_input(2) ? op("Min", {clipped, site.input(2)}) : clipped;
}

std::optional<Expr> cast_for(const NodeSite& site) {
  Node& node = site.node;
  if (!site.has_input(0) || !canonical_domain(node.domain).empty()) return std::nullopt;
  const ElementType type = site.element(0);
  if (node.op_type == "Equal" && type == ElementType::boolean)
    return op("Not", {op("Xor", {site.input(0), site.input(1)})});
  if (node.op_type == "Pow" && !is_integer(type) && site.element(1) != type)
    node.inputs[1] = cast(site.input(1), type).name();
  if (node.op_type == "NonZero" && type != ElementType::float16 && type != ElementType::float32)
    node.inputs[0] = to_float(site.input(0)).name();
  if (!is_integer(type)) return std::nullopt;

  if (node.op_type == "Clip") return clip_integers(site);
  // float32 holds these exactly up to 2^24.
  if (node.op_type == "CumSum") return cast(with_inputs(site, {to_float(site.input(0)), site.input(1)}), type);
  if (node.op_type == "MatMul" || node.op_type == "Pow")
    return cast(op("Round", {with_inputs(site, {to_float(site.input(0)), to_float(site.input(1))})}), type);
  return std::nullopt;
}

/// Inputs that hold one number.
struct Scalars {
  Words operators;
  std::size_t first;
  std::size_t last;
};

constexpr Table<Scalars> kScalars{
    {{"Range"}, 0, 2},
    {{"If"}, 0, 0},
    {{"Loop"}, 0, 1},
    {{"Clip"}, 1, 2},
    {{"CumSum"}, 1, 1},
    {{"Pad"}, 2, 2},
    {{"NonMaxSuppression"}, 2, 4},
};

std::optional<Expr> drop_axes_of_scalars(const NodeSite& site) {
  for (const Scalars& scalars : kScalars) {
    for (std::size_t i = scalars.first; i <= scalars.last && site.node.is_one_of(scalars.operators); ++i) {
      if (!site.has_input(i) || site.scope.rank(site.node.inputs[i]).value_or(0) == 0) continue;
      site.node.inputs[i] = op("Reshape", {site.input(i), Index()}).name();
    }
  }
  return std::nullopt;
}

}  // namespace

void cast_operands(GraphModel& model) { rewrite_nodes(model, "operands", cast_for); }

void fix_scalar_ranks(GraphModel& model) { rewrite_nodes(model, "scalars", drop_axes_of_scalars); }

}  // namespace tercel::tensorrt
