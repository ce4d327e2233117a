#include "formats/paddle/lower.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.h"
#include "base/limits.h"
#include "base/text.h"
#include "formats/paddle/converters.h"
#include "formats/unknown_operators.h"
#include "graph/constant.h"
#include "graph/edit.h"
#include "graph/flow.h"
#include "graph/inference/inference.h"

namespace tercel::paddle {
namespace {

const std::map<std::string_view, const Converter*>& registry() {
  static const auto by_name = [] {
    std::map<std::string_view, const Converter*> all;
    for (const Converters family :
         {activation_converters(), arithmetic_converters(), control_flow_converters(), convolution_converters(),
          creation_converters(), detection_converters(), indexing_converters(), layout_converters(),
          network_converters(), pooling_converters(), recurrent_converters(), reduction_converters(),
          resampling_converters()}) {
      for (const Converter& converter : family) {
        for (const std::string_view name : converter.names) all.emplace(name, &converter);
      }
    }
    return all;
  }();
  return by_name;
}

bool is_port(const Operation& operation) { return is_one_of(operation.name, {"data", "feed", "fetch"}); }

void count_unknown(const Block& block, UnknownOperators& unknown) {
  for (const Operation& operation : block.operations) {
    if (!is_port(operation) && find_converter(operation.name) == nullptr) unknown.add(operation.name);
    for (const Block& inner : operation.blocks) count_unknown(inner, unknown);
  }
}

/// Those of this kind, in the order of `col` if they have it.
std::vector<Call> ports(const Program& program, Scope& scope, Words kinds) {
  std::multimap<std::int64_t, Call> ordered;
  for (const Operation& operation : program.main.operations) {
    if (const Call call(operation, scope); is_one_of(operation.name, kinds)) ordered.emplace(call.integer("col"), call);
  }
  std::vector<Call> calls;
  for (const auto& [position, call] : ordered) calls.push_back(call);
  return calls;
}

void add_input(const Call& call) {
  const Variable& variable = call.result();
  Dims dims;
  for (const std::int64_t size : variable.shape) {
    // Of a legacy program's pictures, only the channels are sure. Its other inputs are lists of pairs or the like.
    const bool holds = !call.scope().is_legacy || dims.size() == 1 || (variable.shape.size() < 3 && !dims.empty());
    dims.push_back(size != kDynamic && holds ? Dim(size) : Dim::unknown());
  }
  const std::string name = call.scope().builder.input(call.text("name"), Type::tensor(variable.type, dims));
  call.scope().variables[variable.name] = {name, variable.type, variable.shape};
}

/// An output takes the name that it was fetched under, unless an input or a parameter has that.
void add_output(const Call& call, std::unordered_set<std::string>& taken) {
  const std::string& name = call.text("name");
  GraphBuilder& builder = call.scope().builder;
  builder.output(builder.add({"Identity", {call.held().name}, {taken.insert(name).second ? name : ""}}).front());
}

/// Paddle adds a convolution's bias in a step of its own, after reshaping it.
void fold_biases(Graph& graph) {
  const Flow flow(graph);
  for (Node& add : graph.nodes) {
    const Node* convolution = add.is("Add") ? flow.source(add.inputs[0]) : nullptr;
    if (convolution == nullptr || !convolution->is_one_of({"Conv", "ConvTranspose"}) ||
        convolution->inputs.size() != 2 || flow.uses(add.inputs[0]) != 1)
      continue;
    const Node* reshape = flow.source(add.inputs[1]);
    if (reshape == nullptr || !reshape->is("Reshape")) continue;
    const Constant* weights = flow.constant(convolution->inputs[1]);
    const Constant* bias = flow.constant(reshape->inputs[0]);
    const Constant* target = flow.constant(reshape->inputs[1]);
    if (weights == nullptr || bias == nullptr || target == nullptr || weights->shape.size() != 4) continue;
    const std::int64_t channels =
        convolution->op_type == "Conv" ? weights->shape[0] : weights->shape[1] * convolution->integer("group", 1);
    const std::optional<Index> shape = integer_elements(*target);
    if (bias->shape != Shape{channels} || (shape != Index{1, -1, 1, 1} && shape != Index{1, channels, 1, 1})) continue;
    Node folded = *convolution;
    folded.inputs.push_back(bias->name);
    folded.outputs = add.outputs;
    add = std::move(folded);
  }
}

Held hold_parameter(const Constant& constant) {
  constexpr std::int64_t kMostKnown = 64;
  Held held{constant.name, constant.element, constant.shape};
  const bool is_small = element_count(constant).constant().value_or(kMostKnown + 1) <= kMostKnown;
  if (const std::optional<Index> integers = is_small ? integer_elements(constant) : std::nullopt) {
    held.known.emplace();
    for (const std::int64_t value : *integers) held.known->append(value);
  }
  return held;
}

}  // namespace

const Converter* find_converter(std::string_view name) {
  const auto found = registry().find(name.ends_with('_') ? name.substr(0, name.size() - 1) : name);
  return found == registry().end() ? nullptr : found->second;
}

std::vector<std::string_view> operator_names() {
  std::vector<std::string_view> names;
  for (const auto& [name, converter] : registry()) names.push_back(name);
  return names;
}

void lower_block(const Block& block, Scope& scope) {
  for (const Operation& operation : block.operations) {
    if (is_port(operation)) continue;
    limits::kNodes.check(scope.builder.node_count(), "the program");
    const Call call(operation, scope);
    const std::string place = fmt::format("{} {}", operation.name, call.text("struct_name"));
    Lowered lowered =
        concerning(trim(place), ErrorKind::model, [&] { return find_converter(operation.name)->convert(call); });
    std::size_t next = 0;
    for (const std::vector<Variable>& result : operation.results) {
      if (result.empty()) ++next;
      for (const Variable& variable : result) {
        if (next >= lowered.values.size()) break;
        scope.variables[variable.name] = {lowered.values[next++].name(), variable.type, variable.shape,
                                          std::exchange(lowered.known, {})};
      }
    }
  }
}

GraphModel lower(const Program& program, std::vector<Constant> weights) {
  UnknownOperators unknown;
  count_unknown(program.main, unknown);
  unknown.refuse_if_any();
  std::unordered_map<std::string, Held> parameters;
  std::unordered_set<std::string> taken;
  for (const Constant& constant : weights) {
    parameters[program.parameters.at(constant.name).name] = hold_parameter(constant);
    taken.insert(constant.name);
  }
  GraphBuilder builder(Graph{.name = std::string(kGraphName), .constants = std::move(weights)}, "paddle");
  Scope scope{builder, nullptr, program.is_legacy, std::move(parameters)};
  for (const Call& call : ports(program, scope, {"data", "feed"})) {
    add_input(call);
    taken.insert(call.text("name"));
  }
  lower_block(program.main, scope);
  const std::vector<Call> outputs = ports(program, scope, {"fetch"});
  if (outputs.empty()) fail(ErrorKind::model, "it has no outputs. Save it for inference, with paddle.jit.save");
  for (const Call& call : outputs) add_output(call, taken);

  GraphModel model = std::move(builder).model({{"", kBuiltOpset}});
  fold_biases(model.graph);
  prune(model.graph);
  const Inference inference = infer_shapes(model);
  for (ValueInfo& input : model.graph.inputs) input.type = inference.inputs.at(input.name);
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    Type& type = model.graph.outputs[i].type = inference.types.at(&model.graph).at(model.graph.outputs[i].name);
    if (!type.shape) type = Type::tensor(outputs[i].type(), Dims(outputs[i].rank(), Dim::unknown()));
  }
  return model;
}

}  // namespace tercel::paddle
