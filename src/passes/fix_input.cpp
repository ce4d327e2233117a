#include <algorithm>

#include "base/error.h"
#include "graph/constant.h"
#include "graph/edit.h"
#include "graph/inference/inference.h"
#include "passes/passes.h"

namespace tercel {
namespace {

void fix(Dim& dim, int size, std::string_view what) {
  if (dim.constant().value_or(-1) > 0 && dim != size) {
    fail(ErrorKind::argument, "its {} is fixed at {}, and cannot be {}", what, dim.to_string(), size);
  }
  dim = size;
}

/// The value as a constant, if it holds int64 and all of them are known.
std::optional<Constant> known_sizes(const std::string& name, const Type& type, const Inference& inference) {
  const auto values = inference.values.find(name);
  if (type.element != ElementType::int64 || !type.shape || values == inference.values.end()) return std::nullopt;
  Shape shape;
  for (const Dim& dim : *type.shape) shape.push_back(dim.constant().value_or(0));
  Index numbers;
  for (const Number& value : values->second) {
    if (!value.integer().constant()) return std::nullopt;
    numbers.push_back(*value.integer().constant());
  }
  return numbers.empty() ? std::nullopt
                         : std::optional(make_constant(name, Tensor(type.element, shape, numbers.data())));
}

void fold_sizes(GraphModel& model) {
  Graph& graph = model.graph;
  const Inference inference = infer_shapes(model);
  const ValueTypes& types = inference.types.at(&graph);
  std::erase_if(graph.nodes, [&](const Node& node) {
    if (node.outputs.size() != 1 || !types.contains(node.outputs.front())) return false;
    std::optional<Constant> known = known_sizes(node.outputs.front(), types.at(node.outputs.front()), inference);
    if (known) graph.constants.push_back(*std::move(known));
    return known.has_value();
  });
  for (ValueInfo& output : graph.outputs) {
    if (types.at(output.name).shape) output.type.shape = types.at(output.name).shape;
  }
  graph.annotations.clear();
  prune(graph);
}

}  // namespace

void fix_input(GraphModel& model, std::optional<int> batch, std::optional<Size> size) {
  const std::vector<const ValueInfo*> required = model.graph.required_inputs();
  if (required.size() != 1 || required.front()->type.shape.value_or(Dims{}).size() != 4) {
    fail(ErrorKind::argument, "its input is not one batch of pictures, so it has no batch or imgsz to fix");
  }
  Dims& shape = *std::ranges::find(model.graph.inputs, required.front()->name, &ValueInfo::name)->type.shape;
  if (batch) fix(shape[0], *batch, "batch");
  if (size) {
    fix(shape[2], size->height, "height");
    fix(shape[3], size->width, "width");
  }
  fold_sizes(model);
}

}  // namespace tercel
