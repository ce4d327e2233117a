#include "formats/timm/timm.h"
#include <algorithm>
#include <array>
#include <regex>
#include "base/error.h"
#include "base/limits.h"
#include "base/text.h"
#include "formats/config.h"
#include "formats/metadata.h"
#include "formats/named/resnets.h"
#include "formats/named/safetensors.h"
#include "formats/synsets.h"
#include "formats/timm/architectures.h"
#include "formats/transformers/transformers.h"

namespace tercel {
namespace {

struct TimmArchitecture {
  const char* names;  ///< A regular expression.
  Expr (*vectors)(std::string_view name, const Weights& weights, const Pictures& pictures);
  std::string_view classifier;
  std::string_view pool = "avg";
  bool has_one_size = false;
};

Expr resnet_vectors(std::string_view /*name*/, const Weights& weights, const Pictures& pictures) {
  return global_average(timm_resnet_features(weights, pictures.batch, false));
}

// Their relatives with other names differ in ways that weights do not show, such as blurred pools or other activations.
constexpr auto kTimmArchitectures = std::to_array<TimmArchitecture>({
    {R"((se)?resnet\d+[cdst]?|(se)?resnext\d+[dt]?_\d+x\d+d|wide_resnet\d+_2)", resnet_vectors, "fc"},
    {R"((tf_)?efficientnet(_b\d|_l2|_lite\d|v2_(b\d|s|m|l|xl|rw_[tsm])))", efficientnet_vectors, "classifier"},
    {R"((tf_)?mobilenetv3_(small|large)(_minimal)?_\d+d?|mobilenetv2_\d+d?)", efficientnet_vectors, "classifier"},
    {R"(convnext(v2)?_(atto|femto|pico|nano|tiny|small|base|large|xlarge|huge))", convnext_vectors, "head.fc"},
    {R"((vit|deit)_(tiny|small|base|large|huge)_patch\d+_\d+)", timm_vit_vectors, "head", "token", true},
});

const TimmArchitecture& timm_architecture_of(const Config& config) {
  constexpr std::size_t kLongestName = 100;
  const std::string name = config.text("architecture").substr(0, kLongestName);
  for (const TimmArchitecture& each : kTimmArchitectures) {
    if (std::regex_match(name, std::regex(each.names))) return each;
  }
  config.refuse(
      fmt::format("this is timm's '{}', and Tercel imports its plain ResNet, MobileNet, EfficientNet, ConvNeXt "
                  "and ViT. Export it to ONNX, and give that file with recipe=",
                  name));
}

void check_arguments(const Config& config, const TimmArchitecture& architecture) {
  const std::string pool = config["model_args"].text("global_pool", config.text("global_pool", architecture.pool));
  if (pool != architecture.pool)
    config.refuse(fmt::format("global_pool is '{}', and Tercel imports only '{}'", pool, architecture.pool));
  const Value* arguments = config.find("model_args");
  for (const std::string& key : arguments == nullptr ? std::vector<std::string>() : arguments->keys()) {
    const bool shows_in_weights = is_one_of(key, {"num_classes", "in_chans", "img_size", "global_pool"});
    if (!shows_in_weights && key.find("drop") == std::string::npos)
      config.refuse(fmt::format("model_args has '{}', which Tercel does not follow. Export the model to ONNX", key));
  }
}

/// The first configs had no map of their own for this.
Config recipe_of(const Config& config) {
  return config.find("pretrained_cfg") != nullptr ? config["pretrained_cfg"] : config;
}

void read_timm_geometry(const Config& recipe, Metadata& metadata) {
  const std::vector<int> shape = recipe.integers("input_size", {});
  if (shape.size() != 3 || std::ranges::min(shape) < 1) recipe.refuse("input_size is not [channels, height, width]");
  metadata.channels = shape[0];
  metadata.imgsz = {shape[2], shape[1]};

  const std::string mode = recipe.text("crop_mode", "center");
  if (mode != "squash" && (mode != "center" || shape[1] != shape[2]))
    recipe.refuse("Tercel follows only the crop_mode squash, and center for a square");
  metadata.fit = mode == "squash" ? Fit::stretch : Fit::center_crop;
  const std::string filter = recipe.text("interpolation", "bicubic");
  if (!is_one_of(filter, {"bicubic", "bilinear"}))
    recipe.refuse("Tercel follows only bicubic and bilinear interpolation");
  metadata.resampling = {
      .interpolation = filter == "bicubic" ? Interpolation::bicubic : Interpolation::bilinear_antialiased,
      .arithmetic = kTimmArithmetic,
      .crop_fraction = recipe.number("crop_pct", 0.1, 1, 0.875)};
}

Expr normalized_by(const Config& recipe, const Expr& pictures) {
  const std::vector<float> deviation = recipe.numbers("std", {kImageNetDeviation.begin(), kImageNetDeviation.end()});
  if (std::ranges::count(deviation, 0) > 0) recipe.refuse("std holds a 0");
  return normalized(pictures, recipe.numbers("mean", {kImageNetMean.begin(), kImageNetMean.end()}), deviation);
}

/// As in timm, 1000 classes without labels are ImageNet's.
std::vector<std::string> labels_of(const Config& config, std::int64_t classes) {
  if (classes > limits::kClasses) fail(ErrorKind::model, "it has {} classes", classes);
  const Value* given = config.find(config.find("label_names") != nullptr ? "label_names" : "labels");
  if (given == nullptr) return classes == 1000 ? imagenet_names() : std::vector<std::string>();
  Value map = Value::map();
  map.append("names", *given);
  std::vector<std::string> names = read_metadata(map).names;
  if (std::ssize(names) != classes)
    config.refuse(fmt::format("it has {} labels, but the weights have {} classes", names.size(), classes));
  return names;
}

}  // namespace

bool is_timm_config(const fs::path& file) {
  try {
    const Config config = Config::read(file);
    return config.find("architecture") != nullptr && recipe_of(config).find("input_size") != nullptr;
  } catch (const Error&) {
    return false;
  }
}

bool is_timm(const ModelSource& source) {
  const std::optional<fs::path> config = is_transformers(source) ? source.find(kTransformersConfig) : std::nullopt;
  return config && is_timm_config(*config);
}

std::vector<std::string> timm_companions(const fs::path& file) {
  if (file.filename() != kTransformersConfig) return {std::string(kTransformersConfig)};
  timm_architecture_of(Config::read(file));
  return {std::string(kTransformersWeights)};
}

ModelFile open_timm(const ModelSource& source, const OpenOptions& /*options*/) {
  const auto [folder, weights_file] = locate_hub_files(source);
  const Config config = Config::read(folder / kTransformersConfig);
  const TimmArchitecture& architecture = timm_architecture_of(config);
  check_arguments(config, architecture);
  const NamedTensors tensors = read_safetensors(weights_file);
  const Weights weights(tensors);

  ModelFile file{.format = kTimmFormat, .metadata = {.stride = 1}};
  Metadata& metadata = file.metadata;
  read_timm_geometry(recipe_of(config), metadata);
  NetworkBuilder network(metadata.channels.value(), architecture.has_one_size ? metadata.imgsz : std::nullopt);
  const Pictures pictures{normalized_by(recipe_of(config), network.input()), metadata.imgsz.value()};
  const Expr vectors = architecture.vectors(config.text("architecture"), weights, pictures);

  const Weights classifier = weights[architecture.classifier];
  const Expr output = classifier.exists() ? softmax(classifier.linear(vectors), 1) : vectors;
  tensors.check_all_are_read();
  std::move(network).finish({output}, file);
  const std::int64_t length = file.graph->graph.outputs.front().type.shape.value().at(1).constant().value_or(0);
  if (classifier.exists()) {
    metadata.head = "Classify";
    metadata.names = labels_of(config, length);
    metadata.set_layout({Task::classify, Layout::probabilities, static_cast<int>(length)});
  } else {
    metadata.set_layout(as_embedding(output, length).layout);
  }
  return file;
}

}  // namespace tercel
