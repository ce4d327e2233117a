#include "formats/exports/exports.h"
#include <algorithm>
#include "base/error.h"
#include "base/limits.h"
#include "graph/inference/inference.h"
#include "passes/passes.h"
#include "passes/rebuild.h"

namespace tercel {
namespace {

/// New nodes are of one operator set.
void adopt_built_opset(GraphModel& model) {
  if (model.opset() != kBuiltOpset) convert_opset(model, kBuiltOpset);
}

}  // namespace

const ValueInfo* find_value(const std::vector<ValueInfo>& values, std::string_view name, std::size_t rank) {
  const auto found = std::ranges::find(values, name, &ValueInfo::name);
  return found != values.end() && found->type.shape.value_or(Dims(rank)).size() == rank ? &*found : nullptr;
}

bool has_operator(const GraphModel& model, std::string_view type) {
  return std::ranges::count(model.graph.nodes, type, &Node::op_type) > 0;
}

const Node* source_past(const Flow& flow, const std::string& value, Words operators) {
  constexpr int kMostSteps = 16;
  const Node* node = flow.source(value);
  for (int step = 0; step < kMostSteps && node != nullptr && node->is_one_of(operators) && !node->inputs.empty();
       ++step)
    node = flow.source(node->inputs.front());
  return node;
}

bool has_patches(const GraphModel& model) {
  constexpr std::int64_t kSmallestPatch = 8;
  return std::ranges::any_of(model.graph.nodes, [](const Node& node) {
    const Index strides = node.integers("strides", {});
    return node.is_one_of({"Conv", "ConvInteger", "QLinearConv"}) && !strides.empty() && strides[0] >= kSmallestPatch;
  });
}

std::int64_t size_in(const GraphModel& model, const std::string& value, std::size_t axis) {
  const Inference inference = infer_shapes(model);
  const Dims dims = inference.types.at(&model.graph).at(value).shape.value_or(Dims());
  const std::int64_t size = axis < dims.size() ? dims[axis].constant().value_or(0) : 0;
  if (size < 1 || size > limits::kClasses)
    fail(ErrorKind::model, "its value '{}' has no fixed size on axis {}", value, axis);
  return size;
}

void feed_ones(GraphModel& model, const std::string& input,
               const std::function<Operands(const Expr& pictures)>& sizes) {
  adopt_built_opset(model);
  Graph& graph = model.graph;
  const ElementType type = std::ranges::find(graph.inputs, input, &ValueInfo::name)->type.element;
  std::erase_if(graph.inputs, [&](const ValueInfo& each) { return each.name == input; });
  picture_input(graph);
  const std::string pictures = graph.required_inputs().front()->name;
  GraphBuilder builder(std::move(graph), "ones");
  builder.add({"Identity", {cast(expand(1.0F, sizes(Expr(builder, pictures))), type).name()}, {input}});
  graph = std::move(builder).graph();
  prune(graph);
}

void replace_outputs(GraphModel& model, const std::function<Exprs(const ValueFinder& value)>& make) {
  adopt_built_opset(model);
  rebuild_outputs(model, "rows", [&](const Expr& input, Exprs& outputs) {
    outputs = make([&](const std::string& name) { return Expr(input.builder(), name); });
  });
}

void describe_query_detector(Metadata& metadata) {
  metadata.task = metadata.task.value_or(Task::detect);
  metadata.head = kQueryHead;
  metadata.box_origin = BoxOrigin::queries;
  metadata.conf = kQueryConf;
  metadata.fit = metadata.fit.value_or(Fit::stretch);
}

void settle_layout(Metadata& metadata, const HeadLayout& layout) {
  if (metadata.task != layout.task) fail(ErrorKind::model, "its outputs are not those of the task that is given");
  if (!metadata.names.empty() && std::ssize(metadata.names) != layout.classes)
    fail(ErrorKind::model, "it has {} class names, but it scores {} classes", metadata.names.size(), layout.classes);
  metadata.set_layout(layout);
}

}  // namespace tercel
