#include "formats/recipe_option.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "formats/metadata.h"
#include "graph/flow.h"
#include "spec/task.h"

namespace tercel {
namespace {

constexpr Size kClassifierSize{224, 224};

void apply_named(std::string_view name, Metadata& metadata) {
  if (name == "imagenet") metadata.levels = kImageNetLevels;
  if (metadata.box_origin == BoxOrigin::queries)
    return;  // All of these are stretched, and differ only in their levels.
  metadata.task = metadata.task.value_or(Task::classify);
  if (!gives_vector(*metadata.task))
    fail(ErrorKind::argument, "{} is for classifiers, and this model's task is {}", name, to_string(*metadata.task));
  metadata.fit = Fit::center_crop;
  if (name == "ultralytics") {
    metadata.resampling = {};
    return;
  }
  // PaddleClas has the same steps, with OpenCV's filter.
  if (!resizes_as_paddle(metadata)) metadata.resampling = {.crop_fraction = 224.0 / 256};
}

void apply_map(std::string_view text, Metadata& metadata) {
  const Value map = parse_yaml(text);
  if (map.keys().empty())
    fail(ErrorKind::argument, "expected imagenet, ultralytics or a map such as {{mean: [...], std: [...]}}");
  const std::vector<std::string> fields = preprocess_fields();
  for (const std::string& key : map.keys()) {
    if (std::ranges::count(fields, key) == 0)
      fail(ErrorKind::argument, "'{}' is not one of {}.{}", key, fmt::join(fields, ", "), did_you_mean(key, fields));
  }
  metadata.fit.reset();
  metadata.resampling = {.arithmetic = metadata.resampling.arithmetic};
  read_preprocess(map, metadata);
  if (std::ranges::any_of(metadata.levels.deviation, [](float deviation) { return deviation < 1; }))
    fail(ErrorKind::argument, "mean and std are in levels from 0 to 255, so multiply torchvision's by 255");
}

/// PyTorch's exporter keeps the names of modules, and Ultralytics' head is model.N.linear.
bool has_ultralytics_head(const GraphModel& model) {
  const auto is_head = [](const Constant& weight) {
    return weight.name.starts_with("model.") && weight.name.ends_with(".linear.weight");
  };
  const Graph& graph = model.graph;
  return graph.outputs.size() == 1 && graph.outputs.front().name == "output0" &&
         std::ranges::any_of(graph.constants, is_head);
}

bool comes_from_linear_layer(const Flow& flow, const std::string& value, int steps_left) {
  const Node* node = flow.source(value);
  if (node == nullptr || node->inputs.empty() || steps_left == 0) return false;
  if (node->is_one_of(
          {"Gemm", "MatMul", "Conv", "QLinearConv", "QLinearMatMul", "BatchNormalization", "Relu", "LogSoftmax"}))
    return true;
  const auto comes_so = [&](const std::string& input) { return comes_from_linear_layer(flow, input, steps_left - 1); };
  if (node->is("Add")) return std::ranges::any_of(node->inputs, comes_so);
  return node->is_one_of({"Identity", "Cast", "Flatten", "Reshape", "Squeeze", "GlobalAveragePool", "AveragePool",
                          "ReduceMean", "QuantizeLinear", "DequantizeLinear"}) &&
         comes_so(node->inputs.front());
}

}  // namespace

void apply_recipe(std::string_view recipe, Metadata& metadata) {
  metadata.transforms.reset();
  metadata.levels = {};
  metadata.takes_bgr = false;
  concerning("recipe", ErrorKind::argument, [&] {
    const std::string name = lowercase(trim(recipe));
    is_one_of(name, {"imagenet", "ultralytics"}) ? apply_named(name, metadata) : apply_map(recipe, metadata);
  });
  metadata.lacks_recipe = false;
  metadata.guess.clear();
  if (!gives_vector(metadata.task.value_or(Task::detect)) && metadata.fit != Fit::center_crop) return;
  metadata.imgsz = metadata.imgsz.value_or(kClassifierSize);
  metadata.stride = metadata.stride.value_or(1);
}

bool has_known_recipe(const ModelFile& file, bool gives_logits) {
  const Metadata& stated = file.metadata;
  if (stated.lacks_recipe) return false;
  if (stated.layout || stated.fit || stated.levels != Levels()) return true;
  // Tercel's first release wrote the task and names that it was given into the export of any ONNX file.
  const bool may_be_foreign = stated.head.empty() && stated.description.starts_with("Exported by Tercel") &&
                              lowercase(stated.description).ends_with(".onnx");
  if (stated.task && !may_be_foreign) return true;
  // Ultralytics' classifiers end in a softmax. Those of the legacy YOLOv5 repository have its names, and do not.
  if (gives_logits) return false;
  return (file.graph && has_ultralytics_head(*file.graph)) || (!stated.names.empty() && !may_be_foreign);
}

bool ends_in_logits(const GraphModel& model) {
  constexpr int kMostSteps = 8;
  const Graph& graph = model.graph;
  return !graph.outputs.empty() && comes_from_linear_layer(Flow(graph), graph.outputs.front().name, kMostSteps);
}

}  // namespace tercel
