#include <algorithm>
#include "formats/exports/exports.h"
#include "formats/metadata.h"
#include "formats/network/layers.h"
#include "graph/flow.h"

namespace tercel {
namespace {

/// Each level of YOLOX's head joins its boxes with the sigmoids of its objectness and its classes, as no other does.
std::vector<std::string> head_maps(const GraphModel& model) {
  const Flow flow(model.graph);
  const auto is_squashed = [&](const std::string& value) {
    const Node* node = source_past(flow, value, {"QuantizeLinear", "DequantizeLinear", "Cast", "Identity"});
    return node != nullptr && node->is("Sigmoid");
  };
  std::vector<std::string> maps;
  for (const Node& node : model.graph.nodes) {
    if (node.is("Concat") && node.integer("axis", 0) == 1 && node.inputs.size() == 3 && node.outputs.size() == 1 &&
        !is_squashed(node.inputs[0]) && is_squashed(node.inputs[1]) && is_squashed(node.inputs[2]))
      maps.push_back(node.outputs[0]);
  }
  return maps;
}

bool is_yolox_export(const ModelFile& file) {
  if (!file.graph || file.graph->graph.outputs.size() != 1 || file.graph->graph.required_inputs().size() != 1)
    return false;
  const std::vector<ValueInfo>& outputs = file.graph->graph.outputs;
  return find_value(outputs, outputs[0].name, 3) != nullptr && !has_operator(*file.graph, "NonMaxSuppression") &&
         head_maps(*file.graph).size() >= 2;
}

void describe_yolox_export(ModelFile& file) {
  Metadata& metadata = file.metadata;
  metadata.task = Task::detect;
  metadata.head = kObjectnessHead;
  metadata.box_origin = BoxOrigin::anchors_with_objectness;
  metadata.fit = Fit::top_left;
  metadata.takes_bgr = true;
  metadata.levels.deviation = {1, 1, 1};
  metadata.resampling.arithmetic = kYoloxArithmetic;
}

/// Decodes from the maps, so it does not matter whether the export did.
void finish_yolox_export(GraphModel& graph, Metadata& /*metadata*/) {
  const std::vector<std::string> names = head_maps(graph);
  const std::string input = graph.graph.required_inputs().front()->name;
  const std::int64_t channels = size_in(graph, names.front(), 1);
  replace_outputs(graph, [&](const ValueFinder& value) {
    Exprs levels;
    Exprs cells;
    Exprs strides;
    for (const std::string& name : names) {
      const Expr map = value(name);
      const Grid grid = grid_of(map);
      levels.push_back(reshape(map, {0, channels, size_of(map, 2) * size_of(map, 3)}));
      cells.push_back(concat({reshape(grid.columns, {1, 1, -1}), reshape(grid.rows, {1, 1, -1})}, 1));
      const Expr stride = to_float(size_of(value(input), 2)) / to_float(size_of(map, 2));
      strides.push_back(expand(stride, {1, 1, size_of(grid.rows, 0)}));
    }
    const Expr values = to_float(concat(levels, 2));
    const Expr boxes = concat({slice(values, 1, 0, 2) + concat(cells, 2), op("Exp", {slice(values, 1, 2, 4)})}, 1);
    return Exprs{transpose(concat({boxes * concat(strides, 2), slice(values, 1, 4)}, 1), {0, 2, 1})};
  });
}

}  // namespace

constexpr Family kYoloxExports{.name = "YOLOX",
                               .recognises = is_yolox_export,
                               .describe = describe_yolox_export,
                               .finish_graph = finish_yolox_export};

}  // namespace tercel
