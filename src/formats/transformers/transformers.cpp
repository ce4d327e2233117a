#include "formats/transformers/transformers.h"

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/limits.h"
#include "base/text.h"
#include "formats/named/safetensors.h"
#include "formats/network/network.h"
#include "formats/transformers/architectures.h"
#include "formats/transformers/processor.h"

namespace tercel {
namespace {

struct Architecture {
  std::string_view model_type;
  std::string_view class_name;
  ProcessorKind processor;
  bool has_one_size;
  /// Ultralytics' class for a head with the same output.
  std::string_view head;
  HeadTensors (*build)(const Config& config, const Weights& weights, const Pictures& pictures);
  int stride = 1;
  std::optional<float> conf;
};

constexpr auto kArchitectures = std::to_array<Architecture>({
    {"detr", "DetrForObjectDetection", ProcessorKind::detr, false, kQueryHead, detr_detector},
    {"rt_detr", "RTDetrForObjectDetection", ProcessorKind::rt_detr, false, kQueryHead, rt_detr_detector, 32,
     kQueryConf},
    {"rt_detr_v2", "RTDetrV2ForObjectDetection", ProcessorKind::rt_detr, false, kQueryHead, rt_detr_detector, 32,
     kQueryConf},
    {"d_fine", "DFineForObjectDetection", ProcessorKind::rt_detr, false, kQueryHead, rt_detr_detector, 32, kQueryConf},
    {"deimv2", "Deimv2ForObjectDetection", ProcessorKind::rt_detr, false, kQueryHead, rt_detr_detector, 32, kQueryConf},
    {"rf_detr", "RfDetrForObjectDetection", ProcessorKind::rf_detr, true, kQueryHead, rf_detr_detector, 1, kQueryConf},
    {"rf_detr", "RfDetrForInstanceSegmentation", ProcessorKind::rf_detr, true, kQueryHead, rf_detr_detector, 1,
     kQueryConf},
    {"dinov2", "Dinov2Model", ProcessorKind::bit, true, "", dinov2_embedder},
    {"dinov2", "Dinov2ForImageClassification", ProcessorKind::bit, true, "Classify", dinov2_classifier},
    {"dinov2_with_registers", "Dinov2WithRegistersModel", ProcessorKind::bit, true, "", dinov2_embedder},
    {"resnet", "ResNetForImageClassification", ProcessorKind::convnext, false, "Classify", resnet_classifier},
    {"vit", "ViTForImageClassification", ProcessorKind::vit, true, "Classify", vit_classifier},
});

const Architecture& architecture_of(const Config& config) {
  const Value* classes = config.find("architectures");
  const std::string type = config.text("model_type");
  const std::string name = classes == nullptr || classes->items().empty() ? "" : classes->items().front().text();
  std::string known;
  for (const Architecture& each : kArchitectures) {
    if (each.model_type == type && (name.empty() || name == each.class_name)) return each;
    known.append(known.empty() ? "" : ", ").append(each.class_name);
  }
  config.refuse(fmt::format("its architecture is '{}', and Tercel imports {}", name.empty() ? type : name, known));
}

}  // namespace

std::vector<std::string> names_of(const Config& config, int classes) {
  if (classes < 1 || classes > limits::kClasses) fail(ErrorKind::model, "it has {} classes", classes);
  std::vector<std::string> names(classes);
  for (int label = 0; label < classes; ++label) names[label] = fmt::format("LABEL_{}", label);
  const Value* given = config.find("id2label");
  for (std::size_t i = 0; given != nullptr && i < given->keys().size(); ++i) {
    const int label = parse_number<int>(given->keys()[i]).value_or(-1);
    if (label < 0 || label >= classes) {
      config.refuse(
          fmt::format("id2label has the label '{}', but the weights have {} classes", given->keys()[i], classes));
    }
    if (given->items()[i].kind() == Value::Kind::scalar) names[label] = given->items()[i].text();
  }
  return names;
}

Expr activation(const Config& config, std::string_view key, std::string_view fallback, const Expr& x) {
  const std::string name = config.text(key, fallback);
  if (name == "relu") return relu(x);
  if (name == "gelu") return gelu(x);
  if (is_one_of(name, {"gelu_new", "gelu_fast", "gelu_pytorch_tanh"})) return gelu_by_tanh(x);
  if (name == "quick_gelu") return x * sigmoid(x * 1.702F);
  if (is_one_of(name, {"silu", "swish"})) return silu(x);
  config.refuse(fmt::format("{} is '{}', which Tercel does not import", key, name));
}

HeadTensors classified(const Config& config, const Weights& classifier, const Expr& features) {
  const Linear linear = classifier.linear(features.builder());
  const bool are_independent = linear.outputs() == 1 || config.text("problem_type") == "multi_label_classification";
  return {{are_independent ? sigmoid(linear(features)) : softmax(linear(features), 1)},
          {Task::classify, Layout::probabilities, static_cast<int>(linear.outputs())}};
}

bool is_transformers(const ModelSource& source) {
  if (source.is_folder()) return source.find(kTransformersWeights).has_value();
  return source.path().filename() == kTransformersConfig || is_safetensors(source.head());
}

bool is_importable_config(const fs::path& file) {
  try {
    architecture_of(Config::read(file));
    return true;
  } catch (const Error&) {
    return false;
  }
}

std::vector<std::string> transformers_companions(const fs::path& file) {
  const bool is_config = file.filename() == kTransformersConfig;
  if (is_config) architecture_of(Config::read(file));
  return {std::string(kProcessorConfig), std::string(is_config ? kTransformersWeights : kTransformersConfig)};
}

HubFiles locate_hub_files(const ModelSource& source) {
  const fs::path& path = source.path();
  if (fs::is_directory(path)) return {path, path / kTransformersWeights};
  return {path.parent_path(),
          path.filename() == kTransformersConfig ? path.parent_path() / kTransformersWeights : path};
}

ModelFile open_transformers(const ModelSource& source, const OpenOptions& /*options*/) {
  const auto [folder, weights_file] = locate_hub_files(source);
  const Config config = Config::read(folder / kTransformersConfig);
  const Architecture& architecture = architecture_of(config);
  const NamedTensors tensors = read_safetensors(weights_file);

  ModelFile file{.format = kTransformersFormat};
  Metadata& metadata = file.metadata;
  metadata.stride = architecture.stride;
  metadata.conf = architecture.conf;
  metadata.channels = config.count("num_channels", 3);
  metadata.head = architecture.head;
  const Normalization normalization =
      read_processor(Config::read(folder / kProcessorConfig), architecture.processor, metadata);

  NetworkBuilder network(*metadata.channels, architecture.has_one_size ? metadata.imgsz : std::nullopt);
  const Expr pictures = normalized(network.input(), normalization.mean, normalization.deviation);
  const HeadTensors prediction = architecture.build(config, Weights(tensors), {pictures, metadata.imgsz.value()});
  metadata.set_layout(prediction.layout);
  if (prediction.layout.task != Task::embed) metadata.names = names_of(config, prediction.layout.classes);
  std::move(network).finish(prediction.outputs, file);
  return file;
}

}  // namespace tercel
