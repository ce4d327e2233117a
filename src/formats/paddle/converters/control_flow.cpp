#include <array>

#include "base/error.h"
#include "formats/paddle/converters.h"
#include "graph/edit.h"

namespace tercel::paddle {
namespace {

using Variables = std::map<std::string, Variable>;

void list_written(const Block& block, Variables& written) {
  for (const Operation& operation : block.operations) {
    for (const std::vector<Variable>& result : operation.results) {
      for (const Variable& variable : result) written[variable.name] = variable;
    }
    for (const Block& inner : operation.blocks) list_written(inner, written);
  }
}

Variables written_by(const Call& call) {
  Variables written;
  for (const Block& block : call.operation().blocks) list_written(block, written);
  return written;
}

/// A subgraph cannot write to what lies outside it, so those variables become further results.
Variables overwritten_by(const Call& call) {
  Variables written = written_by(call);
  std::erase_if(written, [&](const auto& entry) { return call.scope().find(entry.first) == nullptr; });
  return written;
}

/// A block's graph. The name of a value of the graph around it keeps its own names apart.
class Body {
 public:
  Body(const Call& call, const Expr& unique, std::string_view role)
      : builder_(fmt::format("{}_{}", unique.name(), role)), scope_{builder_, &call.scope(), call.scope().is_legacy} {}
  Body(const Body&) = delete;
  Body& operator=(const Body&) = delete;

  Scope& scope() { return scope_; }
  Expr expr(const std::string& variable) { return {builder_, scope_.at(variable).name}; }

  std::string input(ElementType type, std::optional<Dims> shape) {
    return builder_.input(builder_.free_name("input"), Type::tensor(type, std::move(shape)));
  }

  /// Its sizes may change from one step to the next.
  void carry(const Variable& variable) {
    scope_.variables[variable.name] = {input(variable.type, Dims(variable.shape.size(), Dim::unknown())), variable.type,
                                       variable.shape};
  }

  void give(const Expr& value, ElementType type) {
    builder_.output(op("Identity", {value}).name(), Type::tensor(type, std::nullopt));
  }
  void give(const std::string& variable) { give(expr(variable), scope_.at(variable).type); }

  Attribute finish(std::string name) && {
    Graph graph = std::move(builder_).graph();
    prune(graph);
    return graph_attribute(std::move(name), std::move(graph));
  }

 private:
  GraphBuilder builder_;
  Scope scope_;
};

/// Gives the variables the last of these values, and returns the others.
Lowered take_written(const Call& call, const Variables& written, Exprs values) {
  const auto own = values.end() - std::ssize(written);
  for (auto next = own; const auto& [name, variable] : written)
    call.scope().variables[name] = {next++->name(), variable.type, variable.shape};
  values.erase(own, values.end());
  return values;
}

Expr truth_of(const Expr& condition) { return reshape_to(cast(condition, ElementType::boolean), {}); }

/// A legacy conditional block has no other branch, and what it alone writes is read only if it ran.
Lowered branch(const Call& call) {
  const std::vector<Block>& blocks = call.operation().blocks;
  const Variables written = blocks.size() == 1 && call.scope().is_legacy ? written_by(call) : overwritten_by(call);
  const Expr condition = truth_of(call[0]);
  std::vector<Attribute> branches;
  for (const char* role : {"then_branch", "else_branch"}) {
    Body body(call, condition, role);
    const Block none;
    const Block& block = branches.size() < blocks.size() ? blocks[branches.size()] : none;
    lower_block(block, body.scope());
    for (const std::string& variable : block.yields) body.give(variable);
    for (const auto& [name, variable] : written) {
      if (body.scope().find(name) != nullptr) {
        body.give(name);
      } else {
        body.give(
            expand(Call(call.operation(), body.scope()).number(0, variable.type), {Index(variable.shape.size(), 1)}),
            variable.type);
      }
    }
    branches.push_back(std::move(body).finish(role));
  }
  const std::size_t count = branches.front().graphs.front().outputs.size();
  return count == 0 ? Exprs()
                    : take_written(call, written, op_with_outputs(count, "If", {condition}, std::move(branches)));
}

Lowered select_input(const Call& call) {
  if (call.items(0).size() != 2) fail(ErrorKind::model, "it chooses among other than two values");
  const Expr condition = truth_of(call[1]);
  std::vector<Attribute> branches;
  for (const char* role : {"else_branch", "then_branch"}) {
    Body body(call, condition, role);
    body.give(call.operation().operands[0][branches.size()]);
    branches.push_back(std::move(body).finish(role));
  }
  return op("If", {condition}, std::move(branches));
}

/// Its block yields the next condition, and then the next value of each argument.
Lowered loop(const Call& call) {
  const Block& block = call.operation().blocks.at(0);
  const Variables written = overwritten_by(call);
  Operands inputs{{}, truth_of(call[0])};
  Body body(call, *inputs[1].expr(), "body");
  body.input(ElementType::int64, Dims{});
  body.input(ElementType::boolean, Dims{});
  for (const Variable& argument : block.arguments) {
    inputs.emplace_back(call[inputs.size() - 1]);
    body.carry(argument);
  }
  for (const auto& [name, variable] : written) {
    inputs.emplace_back(call.expr(call.scope().at(name)));
    body.carry(variable);
  }

  lower_block(block, body.scope());
  body.give(truth_of(body.expr(block.yields.at(0))), ElementType::boolean);
  for (const std::string& variable : std::span(block.yields).subspan(1)) body.give(variable);
  for (const auto& [name, variable] : written) body.give(name);
  return take_written(call, written,
                      op_with_outputs(inputs.size() - 2, "Loop", inputs, {std::move(body).finish("body")}));
}

// clang-format off
constexpr Table<Converter> kControlFlowConverters{
    {{"conditional_block", "if"}, branch},
    {{"select_input"}, select_input},
    {{"while"}, loop},
};
// clang-format on

}  // namespace

Converters control_flow_converters() { return kControlFlowConverters; }

}  // namespace tercel::paddle
