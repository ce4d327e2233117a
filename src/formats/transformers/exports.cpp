#include "formats/exports/exports.h"
#include <algorithm>
#include "base/text.h"
#include "formats/metadata.h"
#include "formats/network/network.h"
#include "formats/network/queries.h"
#include "formats/transformers/processor.h"
#include "formats/transformers/transformers.h"

namespace tercel {
namespace {

constexpr const char* kPadding = "pixel_mask";

/// Repositories on the Hub keep their exports in a folder of this name, and the configs above it.
bool is_for_exports(const fs::path& folder) { return folder.filename() == "onnx"; }

std::optional<fs::path> find_config(const fs::path& file, std::string_view name) {
  if (file.empty()) return std::nullopt;
  const fs::path folder = fs::absolute(file).parent_path();
  if (fs::exists(folder / name)) return folder / name;
  if (is_for_exports(folder) && fs::exists(folder.parent_path() / name)) return folder.parent_path() / name;
  return std::nullopt;
}

/// DETR and YOLOS take a softmax over the classes and "no object". Their successors sample maps at points, and give
/// each class a sigmoid.
bool may_take_softmax(const GraphModel& model) {
  return has_operator(model, "Softmax") && !has_operator(model, "GridSample");
}

/// Only RT-DETR and its kin on a convolutional backbone are known to take values in 0..1.
void describe_by_graph(const GraphModel& model, Metadata& metadata) {
  metadata.resampling = {.interpolation = Interpolation::bilinear_antialiased, .arithmetic = kTransformersArithmetic};
  metadata.lacks_recipe =
      has_patches(model) || has_operator(model, "InstanceNormalization") || has_operator(model, "GroupNormalization");
  if (may_take_softmax(model)) {
    metadata.obstacle = fmt::format(
        "this seems to be DETR or its kin from Transformers, and the file does not say how its pictures are prepared. "
        "Put its {} and {} beside it",
        kTransformersConfig, kProcessorConfig);
  }
}

void describe_by_configs(const GraphModel& model, const Config& config, const Config& processor, Metadata& metadata) {
  const std::string type = config.text("model_type");
  if (!is_one_of(type, {"detr", "table-transformer", "rt_detr", "rt_detr_v2", "d_fine", "deimv2", "rf_detr"}))
    config.refuse(
        fmt::format("its model_type is '{}', and Tercel knows DETR, RT-DETR, D-FINE, DEIMv2 and RF-DETR", type));
  const bool is_detr = is_one_of(type, {"detr", "table-transformer"});
  if (is_detr != may_take_softmax(model) && has_operator(model, "Softmax"))
    config.refuse(fmt::format("its model_type is '{}', which this graph is not", type));
  ProcessorKind kind = is_detr ? ProcessorKind::detr : ProcessorKind::rt_detr;
  if (type == "rf_detr") kind = ProcessorKind::rf_detr;
  const Normalization normalization = read_processor(processor, kind, metadata);
  metadata.levels = levels_of(normalization.mean, normalization.deviation);
  if (kind != ProcessorKind::rt_detr) metadata.stride = 1;
  if (is_detr) metadata.conf.reset();
  if (const Value* labels = config.find("id2label"))
    metadata.names = names_of(config, static_cast<int>(labels->keys().size()));
}

void describe_transformers_export(ModelFile& file) {
  describe_query_detector(file.metadata);
  const std::optional<fs::path> config = find_config(file.path, kTransformersConfig);
  const std::optional<fs::path> processor = find_config(file.path, kProcessorConfig);
  if (config && processor) {
    describe_by_configs(*file.graph, Config::read(*config), Config::read(*processor), file.metadata);
  } else {
    describe_by_graph(*file.graph, file.metadata);
  }
}

/// No picture is padded.
void feed_padding(GraphModel& graph) {
  const ValueInfo* mask = find_value(graph.graph.inputs, kPadding, 3);
  if (mask == nullptr) return;
  const Dims declared = mask->type.shape.value_or(Dims(3, Dim::symbol("any")));
  feed_ones(graph, kPadding, [&](const Expr& pictures) {
    const auto side = [&](int axis) {
      const std::optional<std::int64_t> fixed = declared[axis].constant();
      return fixed ? Operand(*fixed) : Operand(size_of(pictures, axis + 1));
    };
    return Operands{size_of(pictures, 0), side(1), side(2)};
  });
}

void finish_transformers_export(GraphModel& graph, Metadata& metadata) {
  if (!metadata.obstacle.empty()) fail(ErrorKind::model, "{}", metadata.obstacle);
  feed_padding(graph);
  const bool takes_softmax = may_take_softmax(graph);
  const std::int64_t classes = size_in(graph, "logits", 2) - (takes_softmax ? 1 : 0);
  settle_layout(metadata, query_layout(classes));
  replace_outputs(graph, [&](const ValueFinder& value) {
    const Expr boxes = to_float(value("pred_boxes"));
    const Expr logits = to_float(value("logits"));
    return Exprs{takes_softmax ? rows_of_best_classes(boxes, logits, classes)
                               : best_pairs(boxes, sigmoid(logits), classes, size_of(boxes, 1)).rows};
  });
}

}  // namespace

bool is_transformers_export(const GraphModel& model) {
  const std::vector<ValueInfo>& outputs = model.graph.outputs;
  return find_value(outputs, "logits", 3) != nullptr && find_value(outputs, "pred_boxes", 3) != nullptr;
}

std::set<std::string> configs_of_export(const fs::path& file) {
  const fs::path folder = is_for_exports(file.parent_path()) ? ".." : "";
  return {(folder / kTransformersConfig).generic_string(), (folder / kProcessorConfig).generic_string()};
}

constexpr Family kTransformersExports{
    .name = "DETR",
    .recognises = [](const ModelFile& file) { return file.graph && is_transformers_export(*file.graph); },
    .describe = describe_transformers_export,
    .finish_graph = finish_transformers_export};

}  // namespace tercel
