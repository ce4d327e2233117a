#include <algorithm>
#include <numeric>

#include "passes/opsets/changes.h"

namespace tercel::opsets {
namespace {

void attribute_to_input(const Conversion& site, std::string_view name) {
  const Attribute* list = find_attribute(site.node, name);
  if (list != nullptr) site.node.inputs.push_back(site.builder.integers(list->integers));
  erase_attribute(site.node, name);
}

/// From a list for some of the first input's axes to one for all, with `defaults` for the others. The lists of starts
/// and ends are two `runs`.
std::string spread(const Conversion& site, const Expr& list, const Index& axes, const Operand& defaults, int runs) {
  const std::int64_t rank = site.rank(0);
  Index places(runs * rank);
  std::iota(places.begin(), places.end(), 0);
  std::int64_t next = std::ssize(places);
  for (int run = 0; run < runs; ++run) {
    for (const std::int64_t axis : axes) places[run * rank + site.from_front(axis)] = next++;
  }
  return op("Gather", {op("Concat", {defaults, list}, {integer_attribute("axis", 0)}), places}).name();
}

}  // namespace

std::optional<Expr> axes_to_input(const Conversion& site) {
  attribute_to_input(site, "axes");
  return std::nullopt;
}

std::optional<Expr> axes_to_attribute(const Conversion& site) {
  Node& node = site.node;
  const Index axes = site.has_input(1) ? site.integers(1) : Index();
  const bool keeps_all = axes.empty() && (node.integer("noop_with_empty_axes", 0) != 0 || node.op_type == "Unsqueeze");
  erase_attribute(node, "noop_with_empty_axes");
  node.inputs.resize(1);
  if (!axes.empty()) set_attribute(node, integers_attribute("axes", axes));
  if (!keeps_all) return std::nullopt;
  if (node.is_one_of({"ReduceSum", "Unsqueeze"})) return op("Identity", {site.input(0)});
  // The others still square each element, or take its logarithm, as they do along an axis of size 1.
  return op(node.op_type, {unsqueeze(site.input(0), 0)},
            {integers_attribute("axes", {0}), integer_attribute("keepdims", 0)});
}

std::optional<Expr> lower_dft(const Conversion& site) {
  const Index axis = site.has_input(2) ? site.integers(2) : Index{-2};
  if (axis.size() != 1) refuse("its axis is not one number");
  set_attribute(site.node, integer_attribute("axis", site.from_front(axis.front())));
  site.node.inputs.resize(site.has_input(1) ? 2 : 1);
  return std::nullopt;
}

std::optional<Expr> raise_dft(const Conversion& site) {
  site.node.inputs.resize(2);
  site.node.inputs.push_back(site.number(static_cast<double>(site.node.integer("axis", 1)), ElementType::int64).name());
  erase_attribute(site.node, "axis");
  return std::nullopt;
}

// Before set 13 these worked on all the axes from `axis` on as one, so the two forms agree only on the last.

std::optional<Expr> lower_softmax(const Conversion& site) {
  const std::int64_t axis = site.node.integer("axis", -1);
  const bool needs_rank = axis != -1 || site.scope.rank(site.node.inputs.at(0));
  const std::int64_t last = needs_rank ? site.rank(0) - 1 : -1;
  set_attribute(site.node, integer_attribute("axis", last));
  if (axis == -1 || axis == last) return std::nullopt;
  Index swap(last + 1);
  std::iota(swap.begin(), swap.end(), 0);
  std::swap(swap[site.from_front(axis)], swap.back());
  return transpose(site.again({transpose(site.input(0), swap)}), swap);
}

std::optional<Expr> raise_softmax(const Conversion& site) {
  const std::int64_t axis = site.node.integer("axis", 1);
  set_attribute(site.node, integer_attribute("axis", axis));
  if (axis == -1 || site.scope.rank(site.node.inputs.at(0)) == axis + 1) return std::nullopt;
  const Expr rows = op("Flatten", {site.input(0)}, {integer_attribute("axis", axis)});
  return op("Reshape", {op(site.node.op_type, {rows}), op("Shape", {site.input(0)})});
}

// Without sizes the parts were equal, and now the last may be smaller.
std::optional<Expr> lower_split_count(const Conversion& site) {
  erase_attribute(site.node, "num_outputs");
  const std::int64_t parts = std::ssize(site.node.outputs);
  if (site.has_input(1) || parts < 2) return std::nullopt;
  const std::int64_t axis = site.node.integer("axis", 0);
  const Dim size = site.scope.rank(site.node.inputs.at(0)) ? site.shape(0)[site.from_front(axis)] : Dim::unknown();
  if (!size.is_unknown() && size.divisor() % parts == 0) return std::nullopt;

  const auto sizes_for = [&](const auto& whole) {
    const auto part = (whole + (parts - 1)) / parts;
    Operands sizes(parts - 1, part);
    sizes.emplace_back(whole - part * (parts - 1));
    return list_of(sizes).name_in(site.builder);
  };
  site.node.inputs.resize(1);
  site.node.inputs.push_back(size.constant() ? sizes_for(*size.constant()) : sizes_for(size_of(site.input(0), axis)));
  return std::nullopt;
}

std::optional<Expr> raise_split_count(const Conversion& site) {
  if (!site.has_input(1)) set_attribute(site.node, integer_attribute("num_outputs", std::ssize(site.node.outputs)));
  return std::nullopt;
}

std::optional<Expr> lower_split_sizes(const Conversion& site) {
  Node& node = site.node;
  const std::optional<Index> fixed = site.has_input(1) ? site.scope.integers(node.inputs[1]) : Index();
  if (fixed) {
    if (!fixed->empty()) set_attribute(node, integers_attribute("split", *fixed));
    node.inputs.resize(1);
    return std::nullopt;
  }
  const std::int64_t axis = node.integer("axis", 0);
  const Expr first_end = op("Gather", {site.input(1), 0});
  Expr start = first_end;
  for (std::size_t part = 1; part < node.outputs.size(); ++part) {
    const Expr end = start + op("Gather", {site.input(1), part});
    site.give(part, slice(site.input(0), axis, start, end));
    start = end;
  }
  return slice(site.input(0), axis, 0, first_end);
}

std::optional<Expr> raise_split_sizes(const Conversion& site) {
  attribute_to_input(site, "split");
  return std::nullopt;
}

std::optional<Expr> spread_pad_axes(const Conversion& site) {
  if (site.has_input(3))
    site.node.inputs[1] = spread(site, site.input(1), site.integers(3), Index(2 * site.rank(0)), 2);
  site.node.inputs.resize(site.has_input(2) ? 3 : 2);
  return std::nullopt;
}

std::optional<Expr> spread_resize_axes(const Conversion& site) {
  Node& node = site.node;
  const Index axes = node.integers("axes", {});
  erase_attribute(node, "axes");
  if (axes.empty()) return std::nullopt;
  const auto floats = [&](const std::vector<float>& values) {
    return site.input(0).constant(Tensor::of({std::ssize(values)}, values));
  };
  if (site.has_input(1) && node.text("coordinate_transformation_mode", "") == "tf_crop_and_resize") {
    std::vector<float> whole(site.rank(0), 0);
    whole.resize(2 * whole.size(), 1);
    node.inputs[1] =
        spread(site, site.input(1), axes, converted(floats(whole), ElementType::float32, site.element(1)), 2);
  } else if (site.has_input(1)) {
    node.inputs[1].clear();
  }
  if (site.has_input(3)) {
    node.inputs[3] = spread(site, site.input(3), axes, op("Shape", {site.input(0)}), 1);
  } else if (site.has_input(2)) {
    node.inputs[2] = spread(site, site.input(2), axes, floats(std::vector<float>(site.rank(0), 1)), 1);
  }
  return std::nullopt;
}

}  // namespace tercel::opsets
