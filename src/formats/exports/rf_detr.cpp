#include <algorithm>
#include "base/limits.h"
#include "base/text.h"
#include "formats/config.h"
#include "formats/exports/exports.h"
#include "formats/metadata.h"
#include "formats/network/network.h"
#include "formats/network/queries.h"
#include "formats/rfdetr/classes.h"

namespace tercel {
namespace {

/// Newer exports describe themselves. Empty for the others.
Config description_of(const GraphModel& model) {
  constexpr const char* kKey = "rfdetr_inference";
  const auto found = std::ranges::find(model.metadata, kKey, &Properties::value_type::first);
  if (found == model.metadata.end()) return {kKey, Value::map()};
  try {
    return {kKey, parse_json(found->second)};
  } catch (const Error& error) {
    fail(kind_in_model(error), "{}: {}", kKey, error.what());
  }
}

bool has_masks(const GraphModel& model) { return find_value(model.graph.outputs, "masks", 4) != nullptr; }

bool is_rf_detr_export(const ModelFile& file) {
  if (!file.graph) return false;
  const Graph& graph = file.graph->graph;
  const ValueInfo* boxes = find_value(graph.outputs, "dets", 3);
  return boxes != nullptr && boxes->type.shape.value_or(Dims{0, 0, 4})[2].constant().value_or(4) == 4 &&
         find_value(graph.outputs, "labels", 3) != nullptr && graph.required_inputs().size() == 1;
}

/// Up to the last slot that has one.
std::vector<std::string> names_in(const Config& description) {
  const Value* by_slot = description.find("class_id_to_name");
  if (by_slot == nullptr || by_slot->keys().empty()) return description.texts("class_names");
  const Config given = description["class_id_to_name"];
  std::vector<std::string> names;
  for (const std::string& key : by_slot->keys()) {
    const int slot = parse_number<int>(key).value_or(-1);
    if (slot < 0 || slot >= limits::kClasses)
      description.refuse(fmt::format("class_id_to_name has the slot '{}'", key));
    while (std::ssize(names) <= slot) names.push_back(unused_slot_name(names.size()));
    names[slot] = given.text(key);
  }
  return names;
}

void describe_rf_detr_export(ModelFile& file) {
  Metadata& metadata = file.metadata;
  const Config description = description_of(*file.graph);
  metadata.task = has_masks(*file.graph) ? Task::segment : Task::detect;
  describe_query_detector(metadata);
  metadata.stride = 1;
  metadata.names = names_in(description);
  metadata.levels = levels_of(description.numbers("means", {kImageNetMean.begin(), kImageNetMean.end()}),
                              description.numbers("stds", {kImageNetDeviation.begin(), kImageNetDeviation.end()}));
  metadata.resampling = {.arithmetic = kRfDetrArithmetic};
  if (description.flag("resize_antialias", false))
    metadata.resampling.interpolation = Interpolation::bilinear_antialiased;
  if (file.graph->graph.outputs.size() > (has_masks(*file.graph) ? 3 : 2))
    metadata.obstacle = "this seems to be RF-DETR with keypoints, which Tercel does not run";
}

/// A fine-tuned model has a spare slot, and only a description says that it is the last.
std::int64_t count_classes(const Config& description, std::int64_t slots, std::vector<std::string>& names) {
  if (!names.empty() && is_coco(names, slots)) names = coco_slot_names();
  if (names.empty() || std::ssize(names) + 1 != slots) return slots;
  if (names_in(description).empty()) {
    fail(ErrorKind::argument,
         "this RF-DETR has {} slots for the {} names, and does not say which is spare. Add a name for that one to "
         "data=: first if it was trained on Roboflow's COCO files with release 1.4 or earlier, and otherwise last",
         slots, names.size());
  }
  return slots - 1;
}

void finish_rf_detr_export(GraphModel& graph, Metadata& metadata) {
  const std::int64_t queries = size_in(graph, "labels", 1);
  const std::int64_t slots = size_in(graph, "labels", 2);
  const Config description = description_of(graph);
  const std::int64_t classes = count_classes(description, slots, metadata.names);
  const std::int64_t selected = description.count("num_select", static_cast<int>(queries));
  const bool gives_masks = has_masks(graph);
  settle_layout(metadata, query_layout(classes, gives_masks ? queries : 0));
  replace_outputs(graph, [&](const ValueFinder& value) {
    const Expr scores = sigmoid(slice(to_float(value("labels")), 2, 0, classes));
    const QueryChoice best =
        best_pairs(clipped_to_picture(to_float(value("dets"))), scores, classes, std::min(selected, queries * classes));
    return gives_masks ? Exprs{best.rows_for(value("masks")), value("masks")} : Exprs{best.rows};
  });
}

}  // namespace

constexpr Family kRfDetrExports{.name = "RF-DETR",
                                .recognises = is_rf_detr_export,
                                .describe = describe_rf_detr_export,
                                .finish_graph = finish_rf_detr_export};

}  // namespace tercel
