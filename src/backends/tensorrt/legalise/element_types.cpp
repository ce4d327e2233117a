#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <unordered_set>

#include "backends/tensorrt/legalise/rewrites.h"
#include "graph/constant.h"
#include "passes/scope.h"

namespace tercel::tensorrt {
namespace {

ElementType replacement(ElementType type) {
  using enum ElementType;
  if (type == float64) return float32;
  if (type == int8 || type == uint8 || type == int16 || type == uint16) return int32;
  return type == uint32 ? int64 : type;
}

template <class T>
Constant filled(const Constant& constant, const auto& values) {
  const Tensor tensor(replacement(constant.element), constant.shape);
  std::ranges::transform(values, tensor.elements<T>().begin(), [](auto value) { return static_cast<T>(value); });
  return make_constant(constant.name, tensor);
}

void replace_type(Constant& constant) {
  if (replacement(constant.element) == constant.element) return;
  if (std::optional<std::vector<double>> reals = real_elements(constant)) {
    constexpr double kLargest = std::numeric_limits<float>::max();
    for (double& real : *reals) real = std::isinf(real) ? real : std::clamp(real, -kLargest, kLargest);
    constant = filled<float>(constant, *reals);
  } else if (const std::optional<Index> integers = integer_elements(constant)) {
    constant = constant.element == ElementType::uint32 ? filled<std::int64_t>(constant, *integers)
                                                       : filled<std::int32_t>(constant, *integers);
  }
}

/// A cast to fewer bits keeps only those, which the wider type then has to do by arithmetic.
std::optional<Expr> widen_cast(const NodeSite& site) {
  const auto to = static_cast<ElementType>(site.node.integer("to", 0));
  const ElementType from = site.element(0);
  if (replacement(to) == to) return std::nullopt;
  set_attribute(site.node, integer_attribute("to", static_cast<int>(replacement(to))));
  // For a float that does not fit, ONNX leaves the result open.
  const bool wraps = to != ElementType::float64 && from != to && from != ElementType::boolean &&
                     from != ElementType::float16 && from != ElementType::float32 && from != ElementType::float64;
  if (!wraps) return std::nullopt;
  const auto scalar = [&](std::int64_t value) {
    return site.input(0).constant(Tensor(ElementType::int64, {}, &value));
  };
  const std::int64_t levels = std::int64_t{1} << (8 * element_size(to));
  const Expr lowest = scalar(to == ElementType::int8 || to == ElementType::int16 ? -levels / 2 : 0);
  const Expr above = cast(site.input(0), ElementType::int64) - lowest;
  const Expr rest = above - above / scalar(levels) * scalar(levels);
  return cast(op("Where", {rest < scalar(0), rest + scalar(levels), rest}) + lowest, replacement(to));
}

/// In float32 a Range can have another length, so that is worked out beforehand where it can be.
std::optional<Expr> count_range(const NodeSite& site) {
  constexpr double kMostExact = 1 << 24;
  if (!site.node.is("Range") || site.element(0) != ElementType::float64) return std::nullopt;
  std::array<double, 3> numbers{};
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    const Constant* constant = site.scope.constant(site.node.inputs.at(i));
    const auto elements = constant == nullptr ? std::nullopt : real_elements(*constant);
    if (!elements || elements->size() != 1) return std::nullopt;
    numbers.at(i) = elements->front();
  }
  const auto [start, end, step] = numbers;
  const double length = std::ceil((end - start) / step);
  if (!(std::abs(length) <= kMostExact)) return std::nullopt;
  auto count = static_cast<std::int64_t>(std::max(length, 0.0));
  return to_float(count_up(site.input(0).constant(Tensor(ElementType::int64, {1}, &count)))) * site.input(2) +
         site.input(0);
}

/// Pictures may come as uint8, which TensorRT can only cast to floats.
void widen_pictures(Graph& graph) {
  const Graph before = graph;
  GraphBuilder builder(std::move(graph), "picture");
  std::vector<Node> nodes = builder.take_nodes();
  for (const ValueInfo* input : before.required_inputs()) {
    if (input->type.element != ElementType::uint8) continue;
    const Expr floats = to_float({builder, input->name});
    const Expr integers = cast(floats, ElementType::int32);
    for (Node& node : nodes)
      std::ranges::replace(node.inputs, input->name, node.is("Cast") ? floats.name() : integers.name());
  }
  for (Node& node : nodes) builder.add(std::move(node));
  graph = std::move(builder).graph();
}

}  // namespace

void replace_element_types(GraphModel& model) {
  std::unordered_set<std::string> kept;
  for (const ValueInfo* input : model.graph.required_inputs()) {
    if (input->type.element == ElementType::uint8) kept.insert(input->name);
  }
  rewrite_nodes(model, "types", [&](const NodeSite& site) {
    if (site.node.is_one_of({"QuantizeLinear", "DequantizeLinear"}))
      kept.insert(site.node.inputs.begin(), site.node.inputs.end());
    return site.node.is("Cast") ? widen_cast(site) : count_range(site);
  });
  widen_pictures(model.graph);
  for_each_constant(model.graph, [&](Constant& constant) {
    if (!kept.contains(constant.name)) replace_type(constant);
  });
  for_each_graph(model.graph, [&](Graph& graph) {
    graph.annotations.clear();
    for (auto* values : {&graph.inputs, &graph.outputs}) {
      for (ValueInfo& value : *values) {
        if (!kept.contains(value.name)) value.type.element = replacement(value.type.element);
      }
    }
  });
}

}  // namespace tercel::tensorrt
