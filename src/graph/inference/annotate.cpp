#include "graph/inference/inference.h"

namespace tercel {
namespace {

/// What inference left open keeps its declaration, and denotations stay.
void refine(Type& declared, const Type& inferred) {
  if (inferred.kind == Type::Kind::unknown) return;
  if (inferred.kind != declared.kind) declared = {.kind = inferred.kind};
  if (inferred.element != ElementType::undefined) declared.element = inferred.element;
  if (inferred.shape) declared.shape = inferred.shape;
  if (inferred.inner) {
    Type inner = declared.inner ? *declared.inner : Type();
    refine(inner, *inferred.inner);
    declared.inner = std::make_shared<Type>(std::move(inner));
  }
}

/// A tensor type without an element type is not valid ONNX.
bool can_be_declared(const Type& type) {
  if (type.inner) return can_be_declared(*type.inner);
  return type.element != ElementType::undefined;
}

void annotate_graph(Graph& graph, const Inference& inference, const ValueTypes* input_types) {
  const auto found = inference.types.find(&graph);
  if (found == inference.types.end()) return;
  const auto apply = [](ValueInfo& value, const ValueTypes& types) {
    if (const auto type = types.find(value.name); type != types.end() && can_be_declared(type->second)) {
      refine(value.type, type->second);
    }
  };
  for (ValueInfo& input : graph.inputs) apply(input, input_types != nullptr ? *input_types : found->second);
  for (ValueInfo& output : graph.outputs) apply(output, found->second);

  std::unordered_map<std::string, RawFields> notes;
  for (ValueInfo& old : graph.annotations) notes.emplace(old.name, std::move(old.raw));
  graph.annotations.clear();
  graph.annotations.reserve(graph.nodes.size());
  for (Node& node : graph.nodes) {
    for (const std::string& output : node.outputs) {
      const auto note = notes.find(output);
      ValueInfo value{output, {}, note == notes.end() ? RawFields() : note->second};
      apply(value, found->second);
      if (value.type.kind != Type::Kind::unknown) graph.annotations.push_back(std::move(value));
    }
    for (Attribute& attribute : node.attributes) {
      for (Graph& subgraph : attribute.graphs) annotate_graph(subgraph, inference, nullptr);
    }
  }
}

template <class T>
std::optional<std::vector<T>> all_known(const Inference& inference, const std::string& value, auto number_of) {
  const auto found = inference.values.find(value);
  if (found == inference.values.end()) return std::nullopt;
  std::vector<T> numbers;
  for (const Number& each : found->second) {
    const std::optional<T> number = number_of(each);
    if (!number) return std::nullopt;
    numbers.push_back(*number);
  }
  return numbers;
}

}  // namespace

std::optional<Index> Inference::integers(const std::string& value) const {
  return all_known<std::int64_t>(*this, value, [](const Number& each) { return each.integer().constant(); });
}

std::optional<std::vector<double>> Inference::reals(const std::string& value) const {
  return all_known<double>(*this, value, [](const Number& each) { return each.constant(); });
}

void annotate(GraphModel& model, const Inference& inference) {
  annotate_graph(model.graph, inference, &inference.inputs);
}

}  // namespace tercel
