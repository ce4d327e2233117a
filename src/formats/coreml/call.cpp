#include "formats/coreml/call.h"

#include "base/error.h"
#include "formats/coreml/schema.h"

namespace tercel::coreml {

using protobuf::Message;

Variable& Scope::at(std::string_view name) {
  const auto found = variables.find(name);
  if (found == variables.end()) fail(ErrorKind::model, "nothing gives its value {}", name);
  return found->second;
}

Expr Scope::expr(Variable& variable) {
  if (variable.name.empty()) {
    if (!variable.is_fixed()) fail(ErrorKind::model, "it computes with text");
    variable.name = builder.constant(variable.fixed);
  }
  return {builder, variable.name};
}

Call::Call(Message operation, Scope& scope) : scope_(scope), type_(operation.text(OperationField::type)) {
  const auto literal = [&](Message value) {
    return literals_.emplace_back(std::make_unique<Variable>(read_value(value, scope.weights))).get();
  };
  for (const Message& entry : operation.all(OperationField::inputs)) {
    for (const Message& binding : entry[Message::kValue].all(ArgumentField::bindings)) {
      arguments_[entry.text(Message::kKey)].push_back(binding.has(BindingField::name)
                                                          ? &scope.at(binding.text(BindingField::name))
                                                          : literal(binding[BindingField::value]));
    }
  }
  for (const Message& entry : operation.all(OperationField::attributes))
    arguments_[entry.text(Message::kKey)].push_back(literal(entry[Message::kValue]));
  for (const Message& output : operation.all(OperationField::outputs))
    results_.push_back(read_type(output[NamedTypeField::type]));
}

const Variable& Call::result(std::size_t index) const {
  if (index >= results_.size()) fail(ErrorKind::model, "it has too few outputs");
  return results_[index];
}

const std::vector<Variable*>& Call::bound(std::string_view name) const {
  if (!has(name)) fail(ErrorKind::model, "it has no {}", name);
  return arguments_.at(name);
}

Exprs Call::exprs(std::string_view name) const {
  Exprs all;
  for (Variable* variable : bound(name)) all.push_back(scope_.expr(*variable));
  return all;
}

const Tensor& Call::fixed(std::string_view name, ElementType element) const {
  const Tensor& tensor = (*this)[name].fixed;
  if (tensor.type() != element) fail(ErrorKind::model, "its {} is not a constant of {}", name, to_string(element));
  return tensor;
}

Index Call::integers(std::string_view name, Index fallback) const {
  if (!has(name)) return fallback;
  const auto copy = [](auto elements) { return Index(elements.begin(), elements.end()); };
  return (*this)[name].element == ElementType::boolean ? copy(fixed(name, ElementType::boolean).elements<bool>())
                                                       : copy(fixed(name, ElementType::int64).elements<std::int64_t>());
}

std::int64_t Call::integer(std::string_view name, std::int64_t fallback) const {
  const Index values = integers(name);
  return values.empty() ? fallback : values.front();
}

float Call::real(std::string_view name, float fallback) const {
  if (!has(name)) return fallback;
  if ((*this)[name].element == ElementType::int64) return static_cast<float>(integer(name, 0));
  const std::span values = fixed(name, ElementType::float32).elements<float>();
  return values.empty() ? fallback : values.front();
}

std::string Call::text(std::string_view name, const std::string& fallback) const {
  return has(name) ? (*this)[name].text : fallback;
}

}  // namespace tercel::coreml
