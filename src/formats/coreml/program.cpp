#include "formats/coreml/program.h"

#include <cmath>

#include "base/error.h"
#include "formats/coreml/schema.h"
#include "formats/unknown_operators.h"

namespace tercel::coreml {
namespace {

using protobuf::Message;

constexpr float kHighestLevel = 255;
constexpr std::string_view kClassify = "classify";  // Gives names to probabilities, and ends a classifier.

std::string_view type_of(Message operation) { return operation.text(OperationField::type); }

void check_operators(const std::vector<Message>& operations) {
  UnknownOperators unknown;
  for (const Message& operation : operations) {
    const std::string_view type = type_of(operation);
    if (find_converter(type) == nullptr && find_decoder(type) == nullptr && type != kClassify) unknown.add(type);
  }
  unknown.refuse_if_any();
}

Variable& add_input(Message function, Scope& scope) {
  const std::vector<Message> inputs = function.all(FunctionField::inputs);
  if (inputs.size() != 1) fail(ErrorKind::model, "it has {} inputs, and a vision model has one", inputs.size());
  Variable input = read_type(inputs.front()[NamedTypeField::type]);
  Dims dims;
  for (const std::int64_t size : input.shape) dims.push_back(size == kDynamic ? Dim::unknown() : Dim(size));
  input.name = scope.builder.input("images", Type::tensor(input.element, dims));
  return scope.variables[std::string(inputs.front().text(NamedTypeField::name))] = input;
}

bool divides_by_highest_level(const Call& call) {
  constexpr float kHalfPrecision = 1e-3F;
  return call.type() == "mul" && call["y"].fixed.count() == 1 &&
         std::abs(call.real("y", 0) * kHighestLevel - 1) < kHalfPrecision;
}

}  // namespace

std::vector<std::string> lower_program(Message program, bool takes_picture, Scope& scope) {
  const Message function = program.lookup(ProgramField::functions, "main").value_or(Message());
  const std::optional<Message> block = function.lookup(FunctionField::blocks, function.text(FunctionField::opset));
  if (!block) fail(ErrorKind::model, "its program has no main function");
  const std::vector<Message> operations = block->all(BlockField::operations);
  check_operators(operations);

  Variable& input = add_input(function, scope);
  const Expr fractions = scope.expr(input);
  if (takes_picture) input.name = (fractions * kHighestLevel).name();
  const std::string levels = takes_picture ? input.name : "";

  for (const Message& operation : operations) {
    if (type_of(operation) == kClassify) {
      const Message argument = operation.lookup(OperationField::inputs, "probabilities").value_or(Message());
      return {std::string(argument[ArgumentField::bindings].text(BindingField::name))};
    }
    const std::vector<Message> outputs = operation.all(OperationField::outputs);
    if (outputs.empty() || !outputs.front()[NamedTypeField::type].has(TypeField::tensor)) continue;  // Class names.
    const auto name_of = [&](std::size_t index) { return std::string(outputs[index].text(NamedTypeField::name)); };
    concerning(fmt::format("{} {}", type_of(operation), name_of(0)), ErrorKind::model, [&] {
      const Call call(operation, scope);
      if (const Decoder decode = find_decoder(call.type())) {
        scope.variables.emplace(name_of(0), decode(call));
        return;
      }
      const bool undoes_scaling = takes_picture && divides_by_highest_level(call) && call["x"].name == levels;
      const Exprs results = undoes_scaling ? Exprs{fractions} : find_converter(call.type())(call);
      for (std::size_t i = 0; i < std::min(results.size(), outputs.size()); ++i) {
        Variable result = call.result(i);
        result.name = results[i].name();
        scope.variables.emplace(name_of(i), std::move(result));
      }
    });
  }
  std::vector<std::string> results;
  for (const Message& name : block->all(BlockField::outputs)) results.emplace_back(name.encoded());
  return results;
}

}  // namespace tercel::coreml
