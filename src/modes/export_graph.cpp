#include "modes/export_graph.h"

#include <algorithm>

#include "base/error.h"
#include "base/log.h"
#include "formats/network/exported_transforms.h"
#include "formats/onnx/onnx.h"
#include "formats/paddle/recipe.h"
#include "graph/edit.h"
#include "graph/expr.h"
#include "graph/onnx/external_data.h"
#include "modes/export_target.h"
#include "pipeline/describe.h"
#include "pipeline/predictor.h"
#include "pipeline/recipe.h"

namespace tercel {
namespace {

constexpr std::int64_t kUsualOpset = 18;

/// Not `is_graph_only`, which an ONNX file also is once a program holds it.
bool is_imported(const ModelFile& file) { return file.format != kOnnxFormat; }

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

void choose_head(const ModelFile& file, const ExportSettings& settings, ExportedGraph& exported) {
  Metadata& metadata = exported.metadata;
  const std::optional<bool> nms = settings.load.nms;
  if (!metadata.layout && nms == true) {
    LoadOptions whole = settings.load;
    whole.speedups = false;
    metadata.set_layout(Predictor(file, whole, settings.model, false).info().head);
  }
  const HeadLayout head = metadata.layout.value_or(HeadLayout{.layout = Layout::final_rows});
  const bool takes_pairs = head.layout == Layout::one_to_one;
  const bool adds_nms = head.layout == Layout::raw && nms == true;
  if (!takes_pairs && !adds_nms) {
    if (nms == true && !file.metadata.holds_nms)
      warn("nms=True has no effect: the model's output is not one that Tercel adds NMS to");
    if (nms == false && (needs_nms(head.layout) || (!metadata.layout && !metadata.end2end))) {
      warn("nms=False has no effect: the model has no NMS-free head");
    }
    metadata.end2end = file.metadata.end2end;
    return;
  }

  RowSelection rows = settings.rows;
  rows.classes = head.classes;
  rows.extras = head.extras;
  rows.rotated = head.task == Task::obb;
  std::swap(exported.graph.graph.outputs.front(), exported.graph.graph.outputs.at(head.main_output));
  convert_opset(exported.graph, kBuiltOpset);
  (takes_pairs ? append_best_pairs : append_nms)(exported.graph, rows);
  metadata.holds_nms = !takes_pairs;
}

/// Frees the axes of a fixed-size file that the settings want changed. A model with only its size fixed keeps that.
void free_if_needed(const Dims& shape, const ExportSettings& settings, ExportedGraph& exported) {
  if (!fixed(shape[2]) || !fixed(shape[3])) return;
  const bool frees_all = settings.dynamic && fixed(shape[0]);
  const FreeAxes axes{
      .batch = frees_all || (fixed(shape[0]) && settings.batch && settings.batch != fixed(shape[0])),
      .size = frees_all || (settings.imgsz && settings.imgsz != Size{*fixed(shape[3]), *fixed(shape[2])})};
  if (axes == FreeAxes()) return;
  concerning("it cannot be freed from its fixed sizes", ErrorKind::model,
             [&] { free_input(exported.graph, axes, exported.metadata.stride.value_or(Recipe().stride)); });
}

void choose_shape(const Dims& shape, const ExportSettings& settings, ExportedGraph& exported) {
  Metadata& metadata = exported.metadata;
  const Dims now = picture_input(exported.graph.graph);
  const bool has_one_size = fixed(now[2]) && fixed(now[3]);
  metadata.imgsz = export_size(shape, metadata, settings.imgsz);
  settle_transforms(exported.graph, metadata, settings.imgsz.has_value());
  exported.record.batch = settings.batch.value_or(fixed(shape[0]).value_or(1));
  exported.record.dynamic = settings.dynamic;

  fix_input(exported.graph, settings.dynamic ? std::nullopt : std::optional(exported.record.batch),
            settings.dynamic && !has_one_size ? std::nullopt : metadata.imgsz);
}

/// Its inputs, outputs and open sizes stay, except for what the settings give.
void keep_interface(const ExportSettings& settings, ExportedGraph& exported) {
  if (settings.load.nms) warn("nms has no effect: a Paddle model keeps its own outputs");
  const std::optional<Dims> shape = picture_shape(exported.graph);
  exported.record.dynamic = !settings.imgsz && !(shape && fixed((*shape)[2]));
  if (!settings.imgsz && !settings.batch) return;
  if (!shape) fail(ErrorKind::argument, "its input is not one batch of pictures, so it has no imgsz or batch");
  if (settings.imgsz) exported.metadata.imgsz = export_size(*shape, exported.metadata, settings.imgsz);
  exported.record.batch = settings.batch.value_or(1);
  if (!settings.dynamic)
    fix_input(exported.graph, settings.batch, settings.imgsz ? exported.metadata.imgsz : std::nullopt);
}

void choose_interface(const ModelFile& file, const ExportSettings& settings, ExportedGraph& exported) {
  if (is_imported(file) && exported.metadata.task == Task::classify) exported.metadata.stride = 1;
  const std::optional<Dims> shape = picture_shape(exported.graph);
  if (shape) free_if_needed(*shape, settings, exported);
  choose_head(file, settings, exported);
  if (shape) {
    choose_shape(*shape, settings, exported);
  } else if (settings.imgsz || settings.batch) {
    fail(ErrorKind::argument, "its input is not one batch of pictures, so it has no imgsz or batch");
  }
}

bool may_be_classifier(const ExportedGraph& exported) {
  if (exported.metadata.task) return exported.metadata.task == Task::classify;
  const std::vector<ValueInfo>& outputs = exported.graph.graph.outputs;
  return outputs.size() == 1 && outputs.front().type.shape.value_or(Dims()).size() == 2;
}

/// Tercel's keys replace those of the same name, and a file's others stay.
void merge(Properties& properties, const Properties& newer) {
  for (const auto& [key, value] : newer) {
    std::erase_if(properties, [&](const auto& entry) { return entry.first == key; });
    properties.emplace_back(key, value);
  }
}

}  // namespace

ExportedGraph prepare_export(const ModelFile& file, const ExportSettings& settings) {
  if (!file.graph)
    fail(ErrorKind::argument, "only its runtime reads {} models. Export the model that it was made from", file.format);
  file.require_weights();
  ExportedGraph exported{*file.graph, completed(file.metadata, settings.load), {export_description(settings.model)}};
  ExternalData(exported.graph, {}).bring_inside();
  // The task and the names that an export states must not make an unknown classifier pass for Ultralytics'.
  exported.metadata.lacks_recipe = settings.load.recipe.empty() && may_be_classifier(exported) &&
                                   !has_known_recipe(file, ends_in_logits(exported.graph));
  if (may_be_classifier(exported) && !exported.metadata.lacks_recipe && exported.metadata.head.empty())
    exported.metadata.fit = exported.metadata.fit.value_or(Fit::center_crop);  // Which says that the recipe is known.
  // One that Ultralytics wrote has a head, and is exported as its other files are.
  const bool is_paddles = (paddle::is_from_paddle(exported.graph) || is_paddle(exported.metadata.resampling.library)) &&
                          exported.metadata.head.empty();
  const std::int64_t own_opset = is_imported(file) && !is_paddles ? kUsualOpset : exported.graph.opset();
  const bool has_recipe =
      is_paddles ? exported.metadata.task && exported.metadata.guess.empty() && !exported.metadata.lacks_recipe
                 : picture_shape(exported.graph).has_value();
  if (is_paddles) {
    keep_interface(settings, exported);
  } else {
    choose_interface(file, settings, exported);
  }
  if (settings.writes_onnx()) {
    convert_opset(exported.graph, settings.opset.value_or(own_opset));
    if (settings.tensorrt) {
      tensorrt::legalise(exported.graph, {*settings.tensorrt, settings.quantize == 16});
    } else if (settings.quantize == 16) {
      to_half_precision(exported.graph);
    }
  }
  exported.record.quantize = settings.quantize;
  exported.has_recipe = has_recipe;
  if (has_recipe) merge(exported.graph.metadata, metadata_properties(exported.metadata, exported.record));
  if (!has_recipe && is_paddles) merge(exported.graph.metadata, {{"description", exported.record.description}});
  return exported;
}

}  // namespace tercel
