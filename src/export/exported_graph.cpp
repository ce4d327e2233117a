#include "export/exported_graph.h"

#include <algorithm>

#include "base/error.h"
#include "base/log.h"
#include "calibration/calibration.h"
#include "export/target.h"
#include "formats/recipe_option.h"
#include "spec/task.h"

namespace tercel {
namespace {

/// Its batch, channels, height and width, if it takes a batch of pictures.
std::optional<Dims> picture_shape(const GraphModel& model) {
  const std::vector<const ValueInfo*> inputs = model.graph.required_inputs();
  if (inputs.size() != 1 || inputs.front()->type.shape.value_or(Dims{}).size() != 4) return std::nullopt;
  return inputs.front()->type.shape;
}

std::optional<int> fixed(const Dim& dim) {
  const std::int64_t size = dim.constant().value_or(0);
  return size > 0 && std::in_range<int>(size) ? std::optional(static_cast<int>(size)) : std::nullopt;
}

Size export_size(const Dims& shape, const Metadata& metadata, std::optional<Size> wanted) {
  const Size usual = metadata.imgsz.value_or(Recipe().size);
  const int stride = metadata.stride.value_or(Recipe().stride);
  const auto side = [&](const Dim& dim, int Size::* member) {
    if (fixed(dim) && (!wanted || (*wanted).*member == *fixed(dim))) return *fixed(dim);
    return (wanted.value_or(usual).*member + stride - 1) / stride * stride;
  };
  const Size size{side(shape[3], &Size::width), side(shape[2], &Size::height)};
  if (wanted && wanted != size)
    warn("imgsz must be a multiple of the stride, {}, so it is {},{}", stride, size.height, size.width);
  return size;
}

/// Whether the head is to end in final rows: by NMS if that is asked for, and always for an NMS-free one.
bool ends_in_rows(const Stage& stage, Metadata& metadata) {
  const std::optional<bool> nms = stage.options().nms;
  if (!metadata.layout && nms == true) metadata.set_layout(stage.network({.is_dense = true})->info().head);
  const Layout layout = metadata.layout ? metadata.layout->layout : Layout::final_rows;
  if (layout == Layout::one_to_one || (layout == Layout::raw && nms == true)) return true;

  if (nms == true && !metadata.holds_nms)
    warn("nms=True has no effect: the model's output is not one that Tercel adds NMS to");
  if (nms == false && (needs_nms(layout) || (!metadata.layout && !metadata.end2end)))
    warn("nms=False has no effect: the model has no NMS-free head");
  metadata.end2end = stage.metadata().end2end;
  return false;
}

/// The axes of a fixed-size file that the options want changed. A model with only its size fixed keeps that.
FreeAxes axes_to_free(const Dims& shape, const ExportOptions& options) {
  if (!fixed(shape[2]) || !fixed(shape[3])) return {};
  const bool frees_all = options.dynamic && fixed(shape[0]);
  return {.batch = frees_all || (fixed(shape[0]) && options.batch && options.batch != fixed(shape[0])),
          .size = frees_all || (options.imgsz && options.imgsz != Size{*fixed(shape[3]), *fixed(shape[2])})};
}

/// The input as Ultralytics exports it: fixed, unless `dynamic`.
void choose_input(const Dims& shape, const ExportOptions& options, ExportedGraph& exported, Rewrites& rewrites) {
  exported.metadata.imgsz = export_size(shape, exported.metadata, options.imgsz);
  exported.record.batch = options.batch.value_or(fixed(shape[0]).value_or(1));
  exported.record.dynamic = options.dynamic;
  rewrites.free = axes_to_free(shape, options);
  rewrites.settles_transforms = true;
  rewrites.imgsz_is_chosen = options.imgsz.has_value();
  const bool has_one_size = fixed(shape[2]) && fixed(shape[3]) && !rewrites.free.size;
  rewrites.fixed = {options.dynamic ? std::nullopt : std::optional(exported.record.batch),
                    !options.dynamic || has_one_size};
}

/// The input's open sizes stay, except for what the options give.
void keep_input(const std::optional<Dims>& shape, const ExportOptions& options, ExportedGraph& exported,
                Rewrites& rewrites) {
  exported.record.dynamic = !options.imgsz && !(shape && fixed((*shape)[2]));
  exported.record.batch = options.batch.value_or(1);
  if (options.imgsz) exported.metadata.imgsz = export_size(shape.value(), exported.metadata, options.imgsz);
  if ((options.imgsz || options.batch) && !options.dynamic) rewrites.fixed = {options.batch, options.imgsz.has_value()};
}

/// The task and the names that an export states must not make an unknown classifier pass for Ultralytics'.
void note_classifiers_recipe(const Stage& stage, Metadata& metadata) {
  const GraphModel& model = *stage.file().graph;
  const std::vector<ValueInfo>& outputs = model.graph.outputs;
  const bool is_vector = outputs.size() == 1 && outputs.front().type.shape.value_or(Dims()).size() == 2;
  const bool may_be_classifier = metadata.task ? gives_vector(*metadata.task) : is_vector;
  metadata.lacks_recipe =
      may_be_classifier && stage.options().recipe.empty() && !has_known_recipe(stage.file(), ends_in_logits(model));
  if (may_be_classifier && !metadata.lacks_recipe && metadata.box_origin == BoxOrigin::unknown)
    metadata.fit = metadata.fit.value_or(Fit::center_crop);  // Which says that the recipe is known.
}

/// Tercel's keys replace those of the same name, and a file's others stay.
void merge(Properties& properties, const Properties& newer) {
  for (const auto& [key, value] : newer) {
    std::erase_if(properties, [&](const auto& entry) { return entry.first == key; });
    properties.emplace_back(key, value);
  }
}

}  // namespace

ExportedGraph prepare_export(const Stage& stage, const ExportOptions& options, const Calibration* calibration) {
  ModelFile file = stage.file();
  file.metadata = stage.metadata();
  if (!file.graph)
    fail(ErrorKind::argument, "only its runtime reads {} models. Export the model that it was made from", file.format);
  if (!file.is_held()) stage.source()->require_unchanged();
  file.require_weights();
  const bool keeps_interface = file.family->keeps_interface;
  if (file.family->finish_graph != nullptr && !keeps_interface) {
    stage.require_recipe();
    file.graph =
        std::make_shared<GraphModel>(rewritten(file, {.brings_weights_inside = true, .finishes = true}, file.metadata));
  }
  const std::optional<Dims> shape = picture_shape(*file.graph);
  if (!shape && (options.imgsz || options.batch))
    fail(ErrorKind::argument, "its input is not one batch of pictures, so it has no imgsz or batch");

  ExportedGraph exported{.name = stage.source()->name(),
                         .metadata = file.metadata,
                         .record = {export_description(stage.source()->location())}};
  Metadata& metadata = exported.metadata;
  exported.record.quantize = options.quantize;
  note_classifiers_recipe(stage, metadata);
  Rewrites rewrites{.brings_weights_inside = true, .calibration = calibration};
  if (keeps_interface) {
    if (stage.options().nms) warn("nms has no effect: a {} model keeps its own outputs", file.family->name);
    keep_input(shape, options, exported, rewrites);
    exported.has_recipe = metadata.task && metadata.guess.empty() && !metadata.lacks_recipe;
  } else {
    if (file.is_imported && gives_vector(metadata.task.value_or(Task::detect))) metadata.stride = 1;
    if (ends_in_rows(stage, metadata)) rewrites.rows = options.rows;
    if (shape) choose_input(*shape, options, exported, rewrites);
    exported.has_recipe = shape.has_value();
  }
  if (options.writes_onnx()) {
    rewrites.opset = options.opset.value_or(file.is_imported && !keeps_interface ? kUsualOpset : file.graph->opset());
    if (calibration != nullptr) rewrites.opset = std::max(*rewrites.opset, kQuantisedOpset);
    rewrites.tensorrt = options.tensorrt;
    rewrites.half = options.quantize == 16;
  }

  exported.graph = concerning(rewrites.free == FreeAxes() ? "" : "it cannot be freed from its fixed sizes",
                              ErrorKind::model, [&] { return rewritten(file, rewrites, metadata); });
  if (exported.has_recipe) {
    merge(exported.graph.metadata, metadata_properties(metadata, exported.record));
  } else if (keeps_interface) {
    merge(exported.graph.metadata, {{"description", exported.record.description}});
  }
  return exported;
}

}  // namespace tercel
