#include "formats/exports/exports.h"
#include "formats/network/network.h"
#include "formats/network/queries.h"
#include "graph/flow.h"

namespace tercel {
namespace {

constexpr const char* kSizes = "orig_target_sizes";

bool is_rt_detr_export(const ModelFile& file) {
  if (!file.graph) return false;
  const Graph& graph = file.graph->graph;
  return find_value(graph.inputs, kSizes, 2) != nullptr && find_value(graph.outputs, "labels", 2) != nullptr &&
         find_value(graph.outputs, "boxes", 3) != nullptr && find_value(graph.outputs, "scores", 2) != nullptr;
}

void describe_rt_detr_export(ModelFile& file) {
  describe_query_detector(file.metadata);
  file.metadata.resampling.interpolation = Interpolation::bilinear_antialiased;
  // Those on a ResNet or an HGNet take values in 0..1. Only DEIMv2's larger sizes have a vision transformer.
  file.metadata.lacks_recipe = has_patches(*file.graph);
}

/// The scores of each query for each class, if they are what the graph takes its best from.
std::optional<std::string> all_scores(const GraphModel& model) {
  const Flow flow(model.graph);
  const Node* node = source_past(flow, "scores", {"TopK", "Flatten", "Reshape", "Cast", "Identity"});
  return node != nullptr && node->is("Sigmoid") ? std::optional(node->outputs.at(0)) : std::nullopt;
}

/// For a picture of one pixel, its boxes are in 0..1.
void finish_rt_detr_export(GraphModel& graph, Metadata& metadata) {
  feed_ones(graph, kSizes, [](const Expr& pictures) { return Operands{size_of(pictures, 0), 2}; });
  if (const std::optional<std::string> scores = all_scores(graph))
    settle_layout(metadata, query_layout(size_in(graph, *scores, 2)));
  replace_outputs(graph, [](const ValueFinder& value) {
    const Exprs corners = split_evenly(to_float(value("boxes")), 2, 2);
    return Exprs{detr_rows(boxes_between(corners[0], corners[1]), unsqueeze(to_float(value("scores")), 2),
                           unsqueeze(value("labels"), 2))};
  });
}

}  // namespace

constexpr Family kRtDetrExports{.name = "RT-DETR",
                                .recognises = is_rt_detr_export,
                                .describe = describe_rt_detr_export,
                                .finish_graph = finish_rt_detr_export};

}  // namespace tercel
