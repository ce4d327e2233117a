#include "graph/builder.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "graph/check.h"
#include "graph/constant.h"

namespace tercel {

Attribute integer_attribute(std::string name, std::int64_t value) {
  return {.name = std::move(name), .kind = Attribute::Kind::integer, .integers = {value}};
}

Attribute integers_attribute(std::string name, std::vector<std::int64_t> values) {
  return {.name = std::move(name), .kind = Attribute::Kind::integers, .integers = std::move(values)};
}

Attribute real_attribute(std::string name, float value) {
  return {.name = std::move(name), .kind = Attribute::Kind::real, .reals = {value}};
}

Attribute string_attribute(std::string name, std::string value) {
  return {.name = std::move(name), .kind = Attribute::Kind::string, .strings = {std::move(value)}};
}

Attribute graph_attribute(std::string name, Graph value) {
  return {.name = std::move(name), .kind = Attribute::Kind::graph, .graphs = {std::move(value)}};
}

GraphBuilder::GraphBuilder(Graph graph, std::string scope) : graph_(std::move(graph)), scope_(std::move(scope)) {
  for (const ValueInfo& input : graph_.inputs) names_.insert(input.name);
  for (const Constant& constant : graph_.constants) names_.insert(constant.name);
  for (const Node& node : graph_.nodes) names_.insert(node.outputs.begin(), node.outputs.end());
}

std::string GraphBuilder::free_name(std::string_view kind) {
  for (std::size_t number = names_.size();; ++number) {
    std::string name = fmt::format("{}_{}_{}", scope_, kind, number);
    if (names_.insert(name).second) return name;
  }
}

std::string GraphBuilder::input(std::string name, Type type) {
  names_.insert(name);
  return graph_.inputs.emplace_back(std::move(name), std::move(type)).name;
}

std::string GraphBuilder::constant(const Tensor& tensor) {
  constexpr std::size_t kMostCopied = 64;
  const std::string_view bytes(static_cast<const char*>(tensor.data()), tensor.byte_size());
  if (bytes.size() > kMostCopied) {
    const Constant empty{free_name("weights"), tensor.type(), tensor.shape()};
    return graph_.constants.emplace_back(with_bytes(empty, bytes, std::make_shared<Tensor>(tensor))).name;
  }
  std::string& name =
      small_constants_[fmt::format("{}{}{}", to_string(tensor.type()), to_string(tensor.shape()), bytes)];
  if (name.empty()) name = graph_.constants.emplace_back(make_constant(free_name("constant"), tensor)).name;
  return name;
}

std::string GraphBuilder::integers(const std::vector<std::int64_t>& values) {
  const Tensor list(ElementType::int64, {std::ssize(values)});
  std::ranges::copy(values, list.elements<std::int64_t>().begin());
  return constant(list);
}

std::string GraphBuilder::node(std::string op_type, std::vector<std::string> inputs,
                               std::vector<Attribute> attributes) {
  return add({std::move(op_type), std::move(inputs), {""}, std::move(attributes)}).front();
}

std::vector<std::string> GraphBuilder::add(Node node) {
  for (std::string& output : node.outputs) {
    if (output.empty()) output = free_name(node.op_type);
    names_.insert(output);
  }
  return graph_.nodes.emplace_back(std::move(node)).outputs;
}

void GraphBuilder::output(std::string value, Type type) {
  graph_.outputs.emplace_back(std::move(value), std::move(type));
}

void GraphBuilder::stand_in(const std::string& value, const std::string& output) {
  std::ranges::replace(graph_.nodes.back().outputs, value, output);
}

std::vector<std::string> GraphBuilder::take_outputs() {
  std::vector<std::string> names;
  for (ValueInfo& output : std::exchange(graph_.outputs, {})) names.push_back(std::move(output.name));
  return names;
}

GraphModel GraphBuilder::model(Opsets opsets) && {
  constexpr std::int64_t kIrVersion = 8;  // The oldest that has the builder's operators, so that old runtimes read it.
  GraphModel model{kIrVersion, std::move(opsets), std::move(graph_)};
  check_structure(model);
  return model;
}

}  // namespace tercel
