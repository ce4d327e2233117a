#include "formats/network/exported_transforms.h"

#include <algorithm>
#include <utility>

#include "formats/network/layers.h"
#include "graph/edit.h"

namespace tercel {
namespace {

/// The input stays in 0..1.
void normalize_input(GraphModel& model, Levels levels) {
  const std::size_t channels = picture_input(model.graph)[1].constant() == 3 ? 3 : 1;
  for (float& mean : levels.mean) mean /= 255;
  for (float& deviation : levels.deviation) deviation /= 255;

  const std::string input = model.graph.required_inputs().front()->name;
  GraphBuilder builder(std::move(model.graph), "transforms");
  std::vector<Node> nodes = builder.take_nodes();
  const Expr pictures =
      normalized({builder, input}, std::span(levels.mean).first(channels), std::span(levels.deviation).first(channels));
  for (Node& node : nodes) {
    std::ranges::replace(node.inputs, input, pictures.name());
    builder.add(std::move(node));
  }
  model.graph = std::move(builder).graph();
}

}  // namespace

void settle_transforms(GraphModel& model, Metadata& metadata, bool imgsz_is_chosen) {
  if (!metadata.transforms || !metadata.imgsz) return;
  Transforms& transforms = *metadata.transforms;
  if (!transforms.hold_at(*metadata.imgsz)) return;
  if (transforms.only_at) {
    transforms.only_at = transforms.size;
  } else if (imgsz_is_chosen) {
    transforms.size = *metadata.imgsz;
  }
  metadata.imgsz = transforms.size;
  if (transforms.levels != Levels()) normalize_input(model, std::exchange(transforms.levels, {}));
}

}  // namespace tercel
