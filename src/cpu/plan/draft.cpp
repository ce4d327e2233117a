#include "cpu/plan/draft.h"

#include "cpu/ops/operators.h"
#include "graph/check.h"
#include "graph/constant.h"
#include "graph/edit.h"

namespace tercel::cpu {

const std::string& Operation::input(std::size_t index) const {
  static const std::string none;
  return index < inputs.size() ? inputs[index] : none;
}

Draft::Draft(const Graph& graph, std::int64_t version, const Inference& inference, SymbolValues usual,
             const Draft* outer)
    : opset(version),
      inference_(inference),
      types_(inference.types.at(&graph)),
      usual_(std::move(usual)),
      outer_(outer) {
  for (const Constant& constant : graph.constants) {
    stored_.emplace(constant.name, &constant);
    // Weights that are stored as bytes become floats.
    if (element_size(constant.element) == 1) spare_elements_ += std::ssize(raw_bytes(constant).value_or(""));
  }
  for (const ValueInfo& output : graph.outputs) ++reads_[output.name];
  operations.reserve(graph.nodes.size());
  for (const std::size_t index : execution_order(graph)) add(graph.nodes[index]);

  std::vector<std::string> values;
  values.reserve(sources_.size());
  for (const auto& [value, source] : sources_) values.push_back(value);
  remove_if_unread(std::move(values));
}

void Draft::add(const Node& node) {
  Operation operation{node};
  if (node.is_one_of({"If", "Loop"})) {
    operation.original = &node;
    operation.attributes.clear();
    for (const std::string& name : reads_of(node)) {
      const bool is_from_outside = type_of(name).kind != Type::Kind::unknown && constant_shape(name) == nullptr;
      if (is_from_outside && std::ranges::count(operation.captured, name) == 0) operation.captured.push_back(name);
    }
    operation.inputs.insert(operation.inputs.end(), operation.captured.begin(), operation.captured.end());
  }
  if (operation.outputs.empty()) return;
  if (fold(operation)) {
    if (node.is("DequantizeLinear")) dequantizers_[node.outputs.front()] = &node;
    return;
  }
  count_reads(operation, 1);
  for (const std::string& output : operation.outputs) {
    if (!output.empty()) sources_[output] = operations.size();
  }
  operations.push_back(std::move(operation));
}

bool Draft::fold(const Operation& operation) {
  const std::string& output = operation.outputs.front();
  const std::optional<Dims>& dims = type_of(output).shape;
  const std::optional<Extent> count = dims ? product(*dims).constant() : std::nullopt;
  if (!count || *count > spare_elements_ || operation.outputs.size() != 1 || output.empty()) return false;

  const bool is_size = outer_ == nullptr && type_of(output).element == ElementType::int64 && *count > 0;
  if (const std::optional<Index> sizes = is_size ? inference_.integers(output) : std::nullopt) {
    Shape shape;
    for (const Dim& dim : *dims) shape.push_back(dim.constant().value_or(0));
    const Tensor list(ElementType::int64, {std::ssize(*sizes)});
    std::ranges::copy(*sizes, list.elements<Extent>().begin());
    return folded_.emplace(output, list.reshaped(shape)).second;
  }

  const auto is_known = [&](const std::string& name) { return name.empty() || constant_shape(name) != nullptr; };
  if (!std::ranges::all_of(operation.inputs, is_known) || obstacle_to(operation, type_of(operation.input(0))))
    return false;
  try {
    Tensors inputs(operation.inputs.size());
    std::ranges::transform(operation.inputs, inputs.begin(), [&](const std::string& name) { return constant(name); });
    folded_.emplace(output, find_operator(operation)->evaluate({operation, opset, inputs}).front());
  } catch (const Error&) {
    return false;  // It fails when it runs, if its branch is ever taken.
  }
  spare_elements_ -= operation.is_one_of({"Constant", "Identity", "Reshape"}) ? 0 : *count;
  return true;
}

const Type& Draft::type_of(const std::string& value) const {
  static const Type unknown;
  if (const auto found = types_.find(value); found != types_.end()) return found->second;
  return outer_ != nullptr ? outer_->type_of(value) : unknown;
}

std::optional<std::size_t> Draft::rank_of(const std::string& value) const {
  const std::optional<Dims>& shape = type_of(value).shape;
  return shape ? std::optional(shape->size()) : std::nullopt;
}

std::optional<Extent> Draft::fixed_size(const std::string& value, std::size_t axis) const {
  return axis < rank_of(value) ? type_of(value).shape->at(axis).constant() : std::nullopt;
}

std::optional<Extent> Draft::usual_size(const std::string& value, std::size_t axis) const {
  return axis < rank_of(value) ? type_of(value).shape->at(axis).evaluate(usual_) : std::nullopt;
}

bool Draft::have_same_shape(const std::string& a, const std::string& b) const {
  const auto are_equal = [](const Dim& x, const Dim& y) { return is_equal(x, y) == Truth::yes; };
  return rank_of(a) && rank_of(b) && std::ranges::equal(*type_of(a).shape, *type_of(b).shape, are_equal);
}

const Shape* Draft::constant_shape(const std::string& value) const {
  if (const auto found = stored_.find(value); found != stored_.end()) return &found->second->shape;
  if (const auto found = folded_.find(value); found != folded_.end()) return &found->second.shape();
  return outer_ != nullptr ? outer_->constant_shape(value) : nullptr;
}

Tensor Draft::constant(const std::string& value) const {
  if (const auto found = stored_.find(value); found != stored_.end()) return tensor_of(*found->second);
  if (const auto found = folded_.find(value); found != folded_.end()) return found->second;
  return outer_ != nullptr ? outer_->constant(value) : Tensor();
}

std::optional<float> Draft::number(const std::string& value) const {
  const Shape* shape = constant_shape(value);
  if (shape == nullptr || count_of(*shape) != 1) return std::nullopt;
  const Tensor tensor = constant(value);
  return tensor.type() == ElementType::float32 ? std::optional(tensor.elements<float>().front()) : std::nullopt;
}

const Node* Draft::dequantizer_of(const std::string& value) const {
  const auto found = dequantizers_.find(value);
  return found != dequantizers_.end() ? found->second : nullptr;
}

const Operation* Draft::source(const std::string& value) const {
  const auto found = sources_.find(value);
  return found != sources_.end() ? &operations[found->second] : nullptr;
}

const Operation* Draft::private_source(const std::string& value, Words op_types) const {
  const Operation* operation = source(value);
  return operation != nullptr && operation->is_one_of(op_types) && reads_.at(value) == 1 ? operation : nullptr;
}

void Draft::count_reads(const Operation& operation, int change) {
  for (const std::string& input : operation.inputs) reads_[input] += change;
}

void Draft::remove_if_unread(std::vector<std::string> values) {
  const auto is_read = [&](const std::string& value) { return !value.empty() && reads_[value] > 0; };
  while (!values.empty()) {
    const auto found = sources_.find(values.back());
    values.pop_back();
    if (found == sources_.end()) continue;
    Operation& operation = operations[found->second];
    if (operation.is_dead() || std::ranges::any_of(operation.outputs, is_read)) continue;
    count_reads(operation, -1);
    values.insert(values.end(), operation.inputs.begin(), operation.inputs.end());
    operation = {};
  }
}

void Draft::replace(const Operation& old, Operation next) {
  Operation& place = operations[&old - operations.data()];
  if (next.name.empty()) next.name = old.name;
  next.outputs = old.outputs;
  count_reads(next, 1);
  count_reads(old, -1);
  remove_if_unread(std::exchange(place, std::move(next)).inputs);
}

}  // namespace tercel::cpu
