#include "load/rewrites.h"

#include "backends/tensorrt/legalise/legalise.h"
#include "calibration/calibration.h"
#include "formats/network/exported_transforms.h"
#include "graph/expr.h"
#include "graph/onnx/external_data.h"
#include "spec/task.h"

namespace tercel {
namespace {

void append_rows(GraphModel& graph, RowSelection rows, Metadata& metadata) {
  HeadLayout& head = metadata.layout.value();
  rows.classes = head.classes;
  rows.extras = head.extras;
  rows.rotated = head.task == Task::obb;
  std::swap(graph.graph.outputs.front(), graph.graph.outputs.at(head.main_output));
  convert_opset(graph, kBuiltOpset);
  metadata.holds_nms = needs_nms(head.layout);
  (metadata.holds_nms ? append_nms : append_best_pairs)(graph, rows);
  head.layout = Layout::final_rows;
}

/// The names of these layers' outputs, or of all for an empty list.
std::vector<std::string> maps_of(const ModelFile& file, std::span<const int> chosen = {}) {
  std::vector<std::string> maps;
  for (int index = 0; const Layer& layer : file.layers) {
    if (chosen.empty() || std::ranges::count(chosen, index) > 0) maps.push_back(layer.value);
    ++index;
  }
  return maps;
}

}  // namespace

GraphModel rewritten(const ModelFile& file, const Rewrites& rewrites, Metadata& metadata) {
  constexpr int kChannelsShown = 32;
  const int stride = metadata.task && gives_vector(*metadata.task) ? 1 : metadata.stride.value_or(Recipe().stride);
  const std::size_t exposed = rewrites.exposes_layers ? file.layers.size() : 0;
  GraphModel graph = *file.graph;

  // Every pass that a model can go through, in order. The sparse head is split off what comes out.
  if (rewrites.brings_weights_inside) ExternalData(graph, {}).bring_inside();
  if (rewrites.finishes && file.family->finish_graph != nullptr) file.family->finish_graph(graph, metadata);
  if (rewrites.calibration != nullptr) quantise(graph, *rewrites.calibration);
  if (rewrites.free != FreeAxes()) free_input(graph, rewrites.free, stride);
  if (rewrites.augments) augment(graph, file.levels, stride);
  if (rewrites.rows) append_rows(graph, *rewrites.rows, metadata);
  if (rewrites.exposes_layers) expose_layers(graph, maps_of(file), kChannelsShown);
  if (!rewrites.embed.empty() && file.layers.empty()) embed_features(graph);
  if (!rewrites.embed.empty() && !file.layers.empty()) embed_layers(graph, maps_of(file, rewrites.embed), exposed);
  if (rewrites.settles_transforms) settle_transforms(graph, metadata, rewrites.imgsz_is_chosen);
  if (rewrites.fixed) fix_input(graph, rewrites.fixed->batch, rewrites.fixed->size ? metadata.imgsz : std::nullopt);
  if (rewrites.opset) convert_opset(graph, *rewrites.opset);
  if (rewrites.tensorrt) tensorrt::legalise(graph, {*rewrites.tensorrt, rewrites.half});
  if (rewrites.half && !rewrites.tensorrt) to_half_precision(graph);
  return graph;
}

}  // namespace tercel
