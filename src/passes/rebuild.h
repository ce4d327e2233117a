#pragma once

#include "graph/edit.h"
#include "graph/expr.h"

namespace tercel {

/// Lets `extend(input, outputs)` add to a model's graph and change the list of its outputs. What they no longer need
/// goes.
void rebuild_outputs(GraphModel& model, std::string scope, auto extend) {
  const std::string input = model.graph.required_inputs().at(0)->name;
  GraphBuilder builder(std::move(model.graph), std::move(scope));
  Exprs outputs;
  for (std::string& name : builder.take_outputs()) outputs.emplace_back(builder, std::move(name));
  extend(Expr(builder, input), outputs);
  for (const Expr& output : outputs) builder.output(output.name());
  model.graph = std::move(builder).graph();
  prune(model.graph);
  declare_outputs(model);
}

}  // namespace tercel
