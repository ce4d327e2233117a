#include "graph/flow.h"

#include "graph/check.h"
#include "graph/edit.h"

namespace tercel {
namespace {

template <class Map>
Map::mapped_type value_or_zero(const Map& map, const std::string& key) {
  const auto found = map.find(key);
  return found == map.end() ? typename Map::mapped_type{} : found->second;
}

}  // namespace

bool only_selects(const Node& node) {
  if (node.is("Resize")) return node.text("mode", "nearest") == "nearest";
  if (node.is("MaxPool")) return node.outputs.size() == 1;
  return node.is_one_of({"Flatten", "Reshape", "Slice", "Split", "Squeeze", "Transpose", "Unsqueeze"});
}

Flow::Flow(const Graph& graph) {
  for (const ValueInfo* input : graph.required_inputs()) data_.insert(input->name);
  for (const Constant& constant : graph.constants) constants_[constant.name] = &constant;
  for (const ValueInfo& output : graph.outputs) ++uses_[output.name];
  for (const std::size_t index : execution_order(graph)) {
    const Node& node = graph.nodes[index];
    for (const std::string& output : node.outputs) sources_[output] = &node;
    if (node.is_one_of({"Shape", "Size"})) continue;
    for (const std::string& value : reads_of(node)) {
      ++uses_[value];
      if (is_data(value)) data_.insert(node.outputs.begin(), node.outputs.end());
    }
  }
}

const Node* Flow::source(const std::string& value) const { return value_or_zero(sources_, value); }

const Constant* Flow::constant(const std::string& value) const { return value_or_zero(constants_, value); }

std::size_t Flow::uses(const std::string& value) const { return value_or_zero(uses_, value); }

}  // namespace tercel
