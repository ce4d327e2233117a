#include "graph/probes.h"

#include "graph/builder.h"
#include "graph/edit.h"

namespace tercel {

GraphModel with_probes(GraphModel model, std::span<const Probe> probes) {
  GraphBuilder builder(std::move(model.graph), "probe");
  builder.take_outputs();
  for (const auto& [value, is_map] : probes) {
    // An Identity lets the value be a constant or an input.
    builder.output(is_map ? builder.node("Transpose", {value}, {integers_attribute("perm", {0, 2, 3, 1})})
                          : builder.node("Identity", {value}),
                   Type::tensor(ElementType::float32, std::nullopt));
  }
  model.graph = std::move(builder).graph();
  model.graph.annotations.clear();
  model.metadata.clear();
  prune(model.graph);
  return model;
}

}  // namespace tercel
