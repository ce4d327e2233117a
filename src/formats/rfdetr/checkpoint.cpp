#include "formats/rfdetr/checkpoint.h"
#include <algorithm>
#include <cmath>
#include "base/error.h"
#include "base/limits.h"
#include "formats/config.h"
#include "formats/metadata.h"
#include "formats/pytorch/checkpoint.h"
#include "formats/pytorch/description.h"
#include "formats/rfdetr/classes.h"
#include "formats/rfdetr/network.h"

namespace tercel {
namespace {

using pickle::Object;

/// Training also writes files of PyTorch Lightning, in which the names start with "model.".
constexpr std::string_view kLightningPrefix = "model.";
constexpr std::string_view kTelltale = "backbone.0.encoder.encoder.embeddings.cls_token";

constexpr const char* kKeyOfRelease14 = "eval_max_dets";

NamedTensors tensors_of(TorchFile& torch) {
  const bool is_lightning = torch.root()["model"][kTelltale].is_none();
  NamedTensors tensors;
  for (const auto& [key, value] : torch.root()[is_lightning ? "state_dict" : "model"].entries) {
    if (!TorchFile::is_tensor(*value) || (is_lightning && !key->text.starts_with(kLightningPrefix))) continue;
    tensors.add(std::string(key->text.substr(is_lightning ? kLightningPrefix.size() : 0)),
                [&torch, tensor = value] { return torch.tensor(*tensor); });
  }
  return tensors;
}

Config settings_of(const Object& root) {
  Value map = Value::map();
  for (const char* key : {"num_windows", "out_feature_indexes", "sa_nheads", "ca_nheads", "num_select", "resolution",
                          "mask_downsample_ratio", "class_names", "num_classes", "two_stage", "bbox_reparam",
                          "lite_refpoint_refine", "layer_norm", kKeyOfRelease14}) {
    const Object& newer = root["model_config"][key];
    if (const Object& given = newer.is_none() ? root["args"][key] : newer; !given.is_none())
      map.append(key, to_value(given));
  }
  return {"its settings", std::move(map)};
}

void check_variant(const Config& config, const Weights& weights) {
  if (weights["keypoint_embed"].exists() || weights["transformer"].find("register_tokens"))
    fail(ErrorKind::model, "this RF-DETR has keypoints or registers in its decoder, which Tercel does not import");
  for (const char* key : {"two_stage", "bbox_reparam", "lite_refpoint_refine", "layer_norm"}) {
    if (!config.flag(key, true))
      config.refuse(fmt::format("{} is off, unlike in any RF-DETR. Export the model to ONNX", key));
  }
}

/// What the file leaves unsaid is that of the released size that it names, or that has these patches and positions.
struct ReleasedSize {
  int side;
  int windows;
  std::vector<int> depths;
};

ReleasedSize released_size_of(std::string_view name, const Weights& weights) {
  constexpr std::int64_t kFirstPatch = 14;
  constexpr std::int64_t kSmallestMaskSide = 312;
  const Weights embeddings = weights["backbone.0.encoder.encoder.embeddings"];
  const std::int64_t patch = embeddings["patch_embeddings.projection"].size(2);
  if (patch == kFirstPatch) return {560, 4, {2, 5, 8, 11}};
  const std::size_t positions =
      embeddings.tensor("position_embeddings").count() / embeddings.tensor("cls_token").count();
  const std::int64_t side = std::clamp<std::int64_t>(patch * std::llround(std::sqrt(positions)), 1, limits::kInputSide);
  const bool is_smallest =
      name.empty() ? weights["segmentation_head"].exists() && side == kSmallestMaskSide : name == "RFDETRSegNano";
  return {static_cast<int>(side), is_smallest ? 1 : 2, {3, 6, 9, 12}};
}

/// A fine-tuned model has one slot more than classes. Since release 1.6 that is the last. Before, it counted among
/// `num_classes`: up to 1.3 it was the first, and then it depended on the dataset, so that those names cannot be
/// placed.
std::vector<std::string> names_of_slots(const Config& config, std::int64_t slots) {
  if (slots > limits::kClasses) fail(ErrorKind::model, "it has {} classes", slots);
  Value map = Value::map();
  if (const Value* given = config.find("class_names")) map.append("names", *given);
  std::vector<std::string> names = read_metadata(map).names;

  if (is_coco(names, slots)) return coco_slot_names();
  if (slots == std::ssize(names) + 1 && config.count("num_classes", 0) == slots) {
    if (config.find(kKeyOfRelease14) != nullptr) return {};
    names.insert(names.begin(), unused_slot_name(0));
  }
  if (std::ssize(names) > slots)
    config.refuse(fmt::format("there are {} class_names for {} classes", names.size(), slots));
  return names;
}

}  // namespace

bool is_rf_detr(const Object& root) {
  return !root["model"][kTelltale].is_none() ||
         !root["state_dict"][std::string(kLightningPrefix).append(kTelltale)].is_none();
}

ModelFile open_rf_detr(TorchFile& torch) {
  const NamedTensors tensors = tensors_of(torch);
  const Weights weights(tensors);
  const Config config = settings_of(torch.root());
  check_variant(config, weights);
  const ReleasedSize released = released_size_of(torch.root()["model_name"].text, weights);
  const int side = config.count("resolution", released.side);
  const std::int64_t slots = weights["class_embed"].size(0);

  ModelFile file{.format = kCheckpointFormat,
                 .metadata = {.names = names_of_slots(config, slots),
                              .stride = 1,
                              .imgsz = Size{side, side},
                              .fit = Fit::stretch,
                              .resampling = {.arithmetic = kRfDetrArithmetic},
                              .conf = kQueryConf,
                              .head = kQueryHead}};
  const std::int64_t named = std::ssize(file.metadata.names);
  const RfDetrSettings settings{.windows = config.count("num_windows", released.windows),
                                .depths = config.integers("out_feature_indexes", released.depths),
                                .self_heads = config.count("sa_nheads", 0),
                                .cross_heads = config.count("ca_nheads", 0),
                                .selected = config.count("num_select", 0),
                                .classes = static_cast<int>(named + 1 == slots ? named : slots),
                                .mask_stride = config.count("mask_downsample_ratio", 4)};
  NetworkBuilder network(3, file.metadata.imgsz);
  const Expr pictures = normalized(network.input(), kImageNetMean, kImageNetDeviation);
  const HeadTensors head = rf_detr_network(weights, {pictures, {side, side}}, settings);
  file.metadata.set_layout(head.layout);
  std::move(network).finish(head.outputs, file);
  return file;
}

}  // namespace tercel
