#include "formats/exports/exports.h"
#include "formats/metadata.h"

namespace tercel {
namespace {

constexpr std::string_view kTensorRtNms = "EfficientNMS_TRT";

/// Its rows are those of the whole batch: picture, corners, class, score. Others order these seven otherwise, so the
/// class must be seen to come from an ArgMax.
bool ends_in_its_rows(const GraphModel& model) {
  const std::vector<ValueInfo>& outputs = model.graph.outputs;
  const Dims shape = outputs.size() == 1 ? outputs[0].type.shape.value_or(Dims()) : Dims();
  if (shape.size() != 2 || shape[1] != 7 || !has_operator(model, "NonMaxSuppression")) return false;
  const Flow flow(model.graph);
  const Node* joined = source_past(flow, outputs[0].name, {"Identity", "Cast"});
  if (joined == nullptr || !joined->is("Concat") || joined->inputs.size() != 4) return false;
  const Node* label = source_past(flow, joined->inputs[2],
                                  {"Identity", "Cast", "Reshape", "Flatten", "Unsqueeze", "Gather", "GatherND"});
  return label != nullptr && label->is("ArgMax");
}

bool is_yolov7_export(const ModelFile& file) {
  return file.graph && (ends_in_its_rows(*file.graph) || has_operator(*file.graph, kTensorRtNms));
}

void describe_yolov7_export(ModelFile& file) {
  Metadata& metadata = file.metadata;
  metadata.task = Task::detect;
  metadata.holds_nms = true;
  metadata.resampling.arithmetic = kYolov5Arithmetic;
  if (has_operator(*file.graph, kTensorRtNms)) {
    metadata.obstacle =
        "this seems to be YOLOv7 or its kin with TensorRT's plug-in for NMS. Export it with --grid, and either "
        "without --end2end or with --max-wh";
  }
}

/// Each picture gets all rows, and those of others score 0.
void finish_yolov7_export(GraphModel& graph, Metadata& metadata) {
  if (!metadata.obstacle.empty()) fail(ErrorKind::model, "{}", metadata.obstacle);
  const std::string input = graph.graph.required_inputs().at(0)->name;
  const std::string output = graph.graph.outputs.front().name;
  replace_outputs(graph, [&](const ValueFinder& value) {
    const Expr rows = unsqueeze(to_float(value(output)), 0);
    const Expr pictures = reshape(to_float(count_up(size_of(value(input), 0))), {-1, 1, 1});
    const Expr is_own = to_float(op("Equal", {slice(rows, 2, 0, 1), pictures}));
    return Exprs{op("Gather", {rows, Index{1, 2, 3, 4, 6, 5}}, {integer_attribute("axis", 2)}) * is_own};
  });
}

}  // namespace

constexpr Family kYolov7Exports{.name = "YOLOv7",
                                .recognises = is_yolov7_export,
                                .describe = describe_yolov7_export,
                                .finish_graph = finish_yolov7_export};

}  // namespace tercel
