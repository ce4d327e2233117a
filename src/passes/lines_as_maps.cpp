#include "graph/builder.h"
#include "passes/passes.h"

namespace tercel {
namespace {

bool slides_along_a_line(const Node& node) {
  return node.is_one_of({"Conv", "MaxPool", "AveragePool"}) && node.integers("kernel_shape", {}).size() == 1 &&
         node.inputs.size() > (node.is("Conv") ? 1U : 0U) && node.outputs.size() == 1;
}

}  // namespace

bool has_windows_on_lines(const GraphModel& model) {
  return std::ranges::any_of(model.graph.nodes, slides_along_a_line);
}

void lines_as_maps(GraphModel& model) {
  GraphBuilder builder(std::move(model.graph), "line");
  for (Node& node : builder.take_nodes()) {
    if (!slides_along_a_line(node)) {
      builder.add(std::move(node));
      continue;
    }
    for (std::string& input : std::span(node.inputs).first(node.is("Conv") ? 2 : 1))
      input = builder.node("Reshape", {input, builder.integers({0, 0, 1, -1})});
    for (Attribute& attribute : node.attributes) {
      Index& values = attribute.integers;
      if (attribute.name == "pads" && values.size() == 2) values = {0, values[0], 0, values[1]};
      if (is_one_of(attribute.name, {"dilations", "kernel_shape", "strides"})) values.insert(values.begin(), 1);
    }
    const std::vector<std::string> outputs = std::exchange(node.outputs, {""});
    const std::string map = builder.add(std::move(node)).front();
    builder.add({"Reshape", {map, builder.integers({0, 0, -1})}, outputs});
  }
  model.graph = std::move(builder).graph();
}

}  // namespace tercel
