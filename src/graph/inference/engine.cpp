#include "graph/inference/engine.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.h"
#include "base/limits.h"
#include "graph/check.h"
#include "graph/constant.h"
#include "graph/inference/site.h"
#include "graph/ops/rules.h"

namespace tercel {
namespace {

constexpr std::int64_t kOldestOpset = 7;
constexpr int kMostPasses = 12;
constexpr std::size_t kHighestRank = 64;

bool is_complete(const Type& type) {
  if (type.kind == Type::Kind::tensor) return type.element != ElementType::undefined && type.shape;
  return type.kind != Type::Kind::unknown;
}

/// Rules take time in the rank, and a type is copied with all that it holds.
void check_limits(const Type& type, const auto& subject) {
  constexpr int kDeepestType = 8;
  if (type.shape && type.shape->size() > kHighestRank) {
    fail(ErrorKind::limit, "{} gives a tensor of rank {}, and the limit is {}", subject(), type.shape->size(),
         kHighestRank);
  }
  int depth = 0;
  for (const Type* inner = type.inner.get(); inner != nullptr; inner = inner->inner.get()) ++depth;
  if (depth > kDeepestType) fail(ErrorKind::limit, "{} gives a type that nests too deeply", subject());
}

std::size_t count_nodes(const Graph& graph) {
  std::size_t count = graph.nodes.size() + graph.constants.size();
  for (const Node& node : graph.nodes) {
    for (const Attribute& attribute : node.attributes) {
      for (const Graph& subgraph : attribute.graphs) count += count_nodes(subgraph);
    }
  }
  return count;
}

/// The names inside an input's sequence or optional promise nothing: its items can differ.
Type without_inner_names(Type type, bool inside = false) {
  if (type.inner) type.inner = std::make_shared<Type>(without_inner_names(*type.inner, true));
  if (!inside || !type.shape) return type;
  std::ranges::replace_if(*type.shape, [](const Dim& dim) { return dim.constant().value_or(-1) < 0; }, Dim::unknown());
  return type;
}

std::string describe(const Fact& fact) {
  if (!fact.values) return fact.type.to_string();
  std::vector<std::string> values;
  for (const Number& value : *fact.values)
    values.push_back(value.constant() ? fmt::format("{}", *value.constant()) : value.integer().to_string());
  return fmt::format("{} = [{}]", fact.type.to_string(), fmt::join(values, ", "));
}

}  // namespace

const Fact& CallFrame::find(std::string_view name) const {
  static const Fact absent;
  for (const CallFrame* frame = this; frame != nullptr; frame = frame->outer) {
    if (const auto found = frame->facts.find(name); found != frame->facts.end()) return found->second;
  }
  return absent;
}

Engine::Engine(const GraphModel& model, const InferenceOptions& options)
    : model_(model), options_(options), symbols_(model.graph, options), external_(model) {
  for (const Function& function : model.functions) {
    functions_.try_emplace({canonical_domain(function.domain), function.name, function.overload}, &function);
  }
}

Inference Engine::run() {
  // Loops and functions are walked more than once. Nested, they could multiply that without end.
  std::size_t nodes = count_nodes(model_.graph);
  for (const Function& function : model_.functions) nodes += count_nodes(function.body);

  for (int pass = 1; pass == 1 || (pass <= kMostPasses && symbols_.learn()); ++pass) {
    work_left_ = 4 * limits::kNodes.value() + 16 * nodes;  // Functions and loops are visited more than once.
    result_ = {};
    std::vector<Fact> inputs;
    for (const ValueInfo* input : model_.graph.required_inputs()) {
      const auto assumed = options_.assumed_inputs.find(input->name);
      inputs.push_back({assumed != options_.assumed_inputs.end() ? assumed->second
                                                                 : without_inner_names(symbols_.input_type(*input))});
      result_.inputs[input->name] = symbols_.declared_type(*input);
      if (!is_complete(input->type))
        result_.stops.push_back(fmt::format("the input '{}' declares no type or rank", input->name));
    }
    walk(model_.graph, std::move(inputs), {.opsets = &model_.opsets});
  }
  result_.constraints = symbols_.input_constraints();
  return std::move(result_);
}

Fact Engine::fact_of(const Constant& constant) {
  Fact fact{constant.type()};
  if (!small_shape(fact.type.shape)) return fact;
  const std::optional<Constant> loaded = constant.external.empty() ? constant : external_.load(constant);
  if (!loaded) return fact;
  if (const auto integers = integer_elements(*loaded)) fact.values = Numbers(integers->begin(), integers->end());
  if (const auto reals = real_elements(*loaded))
    std::ranges::transform(*reals, std::back_inserter(fact.values.emplace()), Number::real);
  return fact;
}

std::vector<Fact> Engine::walk(const Graph& graph, std::vector<Fact> inputs, CallFrame frame) {
  limits::kNesting.check(frame.depth, "a chain of functions that call each other");
  const std::vector<const ValueInfo*> required = graph.required_inputs();
  if (inputs.size() != required.size()) {
    fail(ErrorKind::model, "the graph '{}' has {} inputs, and is given {}", graph.name, required.size(), inputs.size());
  }
  frame.facts.reserve(inputs.size() + graph.constants.size() + graph.nodes.size());
  for (std::size_t i = 0; i < inputs.size(); ++i) frame.facts[required[i]->name] = std::move(inputs[i]);
  spend(graph.constants.size());
  for (const Constant& constant : graph.constants) frame.facts[constant.name] = fact_of(constant);
  for (const ValueInfo& constant : graph.sparse_constants) frame.facts[constant.name] = {constant.type};
  for (const auto& entry : frame.facts)
    check_limits(entry.second.type, [&] { return fmt::format("'{}'", entry.first); });

  const auto [order, is_new] = orders_.try_emplace(&graph);
  if (is_new) order->second = execution_order(graph);
  for (const std::size_t index : order->second) {
    if (options_.before_node && &graph == &model_.graph) options_.before_node(graph.nodes[index], frame.facts);
    visit(graph.nodes[index], index, frame);
  }

  std::vector<Fact> outputs;
  outputs.reserve(graph.outputs.size());
  for (const ValueInfo& output : graph.outputs) outputs.push_back(frame.find(output.name));
  if (frame.arguments == nullptr) {  // A function's values differ from call to call.
    ValueTypes& types = result_.types[&graph] = ValueTypes(frame.facts.size());
    for (const auto& [name, fact] : frame.facts) {
      if (&graph == &model_.graph && fact.values) result_.values.emplace(name, *fact.values);
    }
    for (auto& [name, fact] : frame.facts) types.emplace(name, std::move(fact.type));
    for (std::size_t i = 0; i < outputs.size(); ++i) types.emplace(graph.outputs[i].name, outputs[i].type);
  }
  return outputs;
}

std::vector<Fact> Engine::call(const Function& function, const Node& node, const std::string& label,
                               const CallFrame& frame) {
  if (node.inputs.size() > function.body.inputs.size() || node.outputs.size() > function.body.outputs.size()) {
    fail(ErrorKind::model, "it has more inputs or outputs than its function");
  }
  Attributes arguments;
  for (const Attribute& attribute : function.defaults) arguments[attribute.name] = &attribute;
  for (const Attribute& attribute : node.attributes) {
    if (const Attribute* given = resolve(attribute, frame)) arguments[attribute.name] = given;
  }
  std::vector<Fact> inputs(function.body.inputs.size(), {.is_absent = true});
  for (std::size_t i = 0; i < node.inputs.size(); ++i) {
    if (!node.inputs[i].empty()) inputs[i] = frame.find(node.inputs[i]);
  }
  return walk(function.body, std::move(inputs),
              {&function.opsets, &arguments, nullptr, label + '_', frame.conditional, frame.depth + 1});
}

void Engine::spend(std::size_t work) {
  if (work > work_left_) fail(ErrorKind::limit, "its functions and loops expand to too many nodes");
  work_left_ -= work;
}

void Engine::visit(const Node& node, std::size_t index, CallFrame& frame) {
  spend(1);
  Site site(*this, node, frame, fmt::format("{}{}_{}", frame.prefix, node.op_type, index));
  const std::size_t stops_before = result_.stops.size();
  const std::string_view domain = canonical_domain(node.domain);
  std::string reason = "its rule cannot tell the type or rank of an output";
  try {
    if (const auto function = functions_.find({domain, node.op_type, node.overload}); function != functions_.end()) {
      site.set_all(call(*function->second, node, site.label(), frame));
    } else if (const ShapeRule rule = find_rule(domain, node.op_type)) {
      site.apply(rule);
    } else if (options_.guess_output_rank && site.has(0)) {
      if (options_.trace_level >= 1)
        options_.trace(fmt::format("guessed: {} keeps its first input's rank", node.describe()));
      site.apply(guess_rank);
    } else {
      reason = fmt::format("there is no shape rule for {}{}{}", domain, domain.empty() ? "" : ".", node.op_type);
    }
  } catch (const Undetermined& open) {
    reason = open.reason;
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::limit) throw;
    throw current_error(node.describe(), ErrorKind::model);
  }

  bool complete = true;
  for (std::size_t i = 0; i < node.outputs.size(); ++i) {
    if (node.outputs[i].empty()) continue;
    const Fact& fact = frame.facts[node.outputs[i]] = site.finish(i);
    complete = complete && is_complete(fact.type);
    check_limits(fact.type, [&] { return node.describe(); });
  }
  const auto is_known = [&](const std::string& input) { return input.empty() || is_complete(frame.find(input).type); };
  if (!complete && result_.stops.size() == stops_before &&
      (stops_before == 0 || std::ranges::all_of(node.inputs, is_known))) {
    std::string stop = fmt::format("{}: {}", node.describe(), reason);
    if (frame.depth == 0 || std::ranges::count(result_.stops, stop) == 0) result_.stops.push_back(std::move(stop));
  }
  if (options_.trace_level >= 3) trace(node, frame);
}

void Engine::trace(const Node& node, const CallFrame& frame) const {
  options_.trace(node.describe());
  for (const std::string& name : node.inputs)
    options_.trace(fmt::format("  <- {}: {}", name, describe(frame.find(name))));
  for (const std::string& name : node.outputs)
    options_.trace(fmt::format("  -> {}: {}", name, describe(frame.find(name))));
}

Inference infer_shapes(const GraphModel& model, const InferenceOptions& options) {
  for (const auto& [domain, version] : model.opsets) {
    if (canonical_domain(domain).empty() && version < kOldestOpset) {
      fail(ErrorKind::model, "it uses operator set {}, and the oldest that Tercel knows is {}", version, kOldestOpset);
    }
  }
  check_structure(model);
  return Engine(model, options).run();
}

}  // namespace tercel
