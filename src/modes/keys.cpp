#include "modes/keys.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <limits>

#include "base/error.h"
#include "base/limits.h"
#include "base/log.h"
#include "base/text.h"
#include "spec/task.h"

namespace tercel {
namespace {

using Settings = PredictSettings;

constexpr int kAnyCount = std::numeric_limits<int>::max();
constexpr int kWidestLine = 200;

std::vector<std::string> read_sources(const Value& value) {
  const bool spells_list =
      value.kind() == Value::Kind::scalar && (value.text().starts_with("['") || value.text().starts_with("[\""));
  const Value sources = spells_list ? parse_literal(value.text()) : value;
  if (sources.kind() != Value::Kind::list) return {sources.text()};
  std::vector<std::string> locations;
  for (const Value& item : sources.items()) locations.push_back(item.text());
  return locations;
}

int read_quantize(const Value& value) {
  const std::vector<std::string> full{"32", "fp32", "w32a32"};
  const std::vector<std::string> half{"16", "fp16", "w16a16"};
  const std::vector<std::string> integer{"8", "int8", "w8a8", "w8a16", "w8a32"};
  const std::string word = lowercase(value.text());
  if (std::ranges::count(half, word) > 0) return 16;
  if (std::ranges::count(integer, word) > 0) {
    warn("quantize={} has no effect here: 8 bits are chosen at export, and a model runs as it was saved", word);
  } else if (std::ranges::count(full, word) == 0) {
    fail(ErrorKind::argument, "expected 32, 16 or 8, but found '{}'", value.text());
  }
  return 32;
}

Performance read_performance(const Value& value) {
  if (value.text() == "latency") return Performance::latency;
  if (value.text() == "throughput") return Performance::throughput;
  fail(ErrorKind::argument, "expected latency or throughput, but found '{}'", value.text());
}

float read_fraction(const Value& value) { return static_cast<float>(value.number(0, 1)); }

struct Key {
  std::string_view name;
  std::string_view usual;  ///< The default, for the help. A switch has True or False.
  std::string_view help;
  void (*apply)(Settings& s, const Value& v);
};

// In the order of the help, and of reading: `save` comes after `jsonl`, which changes its default.
// clang-format off
constexpr auto kPredictKeys = std::to_array<Key>({
    {"model", "", "An ONNX file, an OpenVINO folder or .xml file, or the URL of an ONNX file",
     [](Settings& s, const Value& v) { s.model = v.text(); }},
    {"source", "", "A picture, video, folder, glob, .txt or .csv list, or http(s) URL",
     [](Settings& s, const Value& v) { s.sources = read_sources(v); }},
    {"task", "", "detect, segment, pose, obb or classify, for a model that does not say",
     [](Settings& s, const Value& v) { s.load.task = parse_task(v.text()); }},
    {"data", "", "A dataset's YAML, for a model without class names",
     [](Settings& s, const Value& v) { s.load.data = v.text(); }},
    {"cfg", "", "A YAML file of keys, which those on the command line override",
     [](Settings& s, const Value& v) { s.cfg = v.text(); }},
    {"conf", "0.25", "Detections must score above this",
     [](Settings& s, const Value& v) { s.predict.conf = read_fraction(v); }},
    {"iou", "0.7", "Above this overlap the weaker box of a class goes",
     [](Settings& s, const Value& v) { s.predict.iou = read_fraction(v); }},
    {"max_det", "300", "The most detections in a picture",
     [](Settings& s, const Value& v) { s.predict.max_det = v.integer(1, kAnyCount); }},
    {"classes", "", "Keep only these labels, such as 0,2",
     [](Settings& s, const Value& v) { s.predict.classes = v.integers(0, limits::kClasses); }},
    {"agnostic_nms", "False", "Boxes of different classes suppress each other too",
     [](Settings& s, const Value& v) { s.predict.agnostic_nms = v.boolean(); }},
    {"retina_masks", "False", "Compute masks at the picture's own size",
     [](Settings& s, const Value& v) { s.predict.retina_masks = v.boolean(); }},
    {"nms", "", "False asks for an NMS-free head; an export has the one it was made with",
     [](Settings& s, const Value& v) { s.load.nms = v.boolean(); }},
    {"imgsz", "", "One side, or height,width, for a dynamic model; by default the export's",
     [](Settings& s, const Value& v) { s.predict.imgsz = v.size(limits::kInputSide); }},
    {"rect", "True", "Pad only up to the stride, for a dynamic model",
     [](Settings& s, const Value& v) { s.predict.rect = v.boolean(); }},
    {"batch", "1", "Pictures for each forward pass, for a dynamic model",
     [](Settings& s, const Value& v) { s.predict.batch = v.integer(1, limits::kBatch); }},
    {"vid_stride", "1", "Take every nth frame of a video",
     [](Settings& s, const Value& v) { s.predict.vid_stride = v.integer(1, kAnyCount); }},
    {"device", "", "cpu, intel:cpu, intel:gpu, intel:npu or intel:auto",
     [](Settings& s, const Value& v) { s.load.device = v.text(); }},
    {"backend", "", "onnxruntime or openvino; by default the first that fits",
     [](Settings& s, const Value& v) { s.load.backend = lowercase(v.text()) == "auto" ? "" : v.text(); }},
    {"quantize", "32", "16 allows bf16 or fp16, where the device has them",
     [](Settings& s, const Value& v) { s.load.quantize = read_quantize(v); }},
    {"threads", "0", "Threads for inference; 0 takes every core",
     [](Settings& s, const Value& v) { s.load.threads = v.integer(0, limits::kThreads); }},
    {"performance", "", "latency or throughput; by default latency for one picture",
     [](Settings& s, const Value& v) { s.performance = read_performance(v); }},
    {"jsonl", "", "Write a line of JSON for each picture to this file, or - for standard output",
     [](Settings& s, const Value& v) { s.jsonl = v.text(); s.save.drawn = false; }},
    {"save", "True", "Save pictures and videos with the results drawn; False with jsonl",
     [](Settings& s, const Value& v) { s.save.drawn = v.boolean(); }},
    {"save_frames", "False", "Save each drawn frame of a video as a picture",
     [](Settings& s, const Value& v) { s.save.frames = v.boolean(); }},
    {"save_txt", "False", "Save label files",
     [](Settings& s, const Value& v) { s.save.labels = v.boolean(); }},
    {"save_conf", "False", "End each line of a label file with its score",
     [](Settings& s, const Value& v) { s.save.label_confidences = v.boolean(); }},
    {"save_crop", "False", "Save each detection as a picture",
     [](Settings& s, const Value& v) { s.save.crops = v.boolean(); }},
    {"project", "", "A folder for runs: under runs/TASK, unless it is absolute",
     [](Settings& s, const Value& v) { s.folder.project = v.text(); }},
    {"name", "predict", "This run's folder; a name that is taken gets -2, -3 and so on",
     [](Settings& s, const Value& v) { s.folder.name = v.text(); }},
    {"exist_ok", "False", "Write into the folder even if it exists",
     [](Settings& s, const Value& v) { s.folder.exist_ok = v.boolean(); }},
    {"save_dir", "", "Write into exactly this folder",
     [](Settings& s, const Value& v) { s.folder.save_dir = v.text(); }},
    {"show_boxes", "True", "Draw boxes and their labels",
     [](Settings& s, const Value& v) { s.save.drawing.boxes = v.boolean(); }},
    {"show_labels", "True", "Draw labels",
     [](Settings& s, const Value& v) { s.save.drawing.labels = v.boolean(); }},
    {"show_conf", "True", "Put scores in the labels",
     [](Settings& s, const Value& v) { s.save.drawing.confidences = v.boolean(); }},
    {"line_width", "", "In pixels, and text grows with it; by default it suits the picture",
     [](Settings& s, const Value& v) { s.save.drawing.line_width = v.integer(1, kWidestLine); }},
    {"verbose", "True", "Print a line for each picture",
     [](Settings& s, const Value& v) { s.verbose = v.boolean(); }},
});
// clang-format on

// Ultralytics' predict has these too. Each is off by default, and Tercel cannot switch it on.
constexpr auto kUnsupportedKeys = std::to_array<std::string_view>(
    {"augment", "channels_last", "compile", "dnn", "embed", "show", "stream_buffer", "visualize"});

// For train, val, track, export and inspect. A cfg= file holds them all, so they are accepted.
constexpr std::string_view kOtherModesKeys =
    "amp angle auto_augment bgr box cache close_mosaic cls cls_pw cls_remap copy_paste copy_paste_mode cos_lr cutmix "
    "degrees deterministic dfl dgrad dis distill_model dlam dlog dropout dynamic epochs erasing fliplr flipud format "
    "fraction freeze hsv_h hsv_s hsv_v json kobj lr0 lrf mask_ratio mixup momentum mosaic multi_scale nbs opset "
    "optimize "
    "optimizer overlap_mask patience perspective plots pose pretrained profile resume rle save_json save_period scale "
    "seed shear simplify single_cls split time tracker translate val warmup_bias_lr warmup_epochs warmup_momentum "
    "weight_decay workers workspace";

bool is_off(const Value& value) {
  return value.is_none() || (value.kind() == Value::Kind::scalar && lowercase(value.text()) == "false");
}

void warn_of_idle_keys(const Arguments& arguments) {
  constexpr std::size_t kMostNamed = 8;
  for (const std::string_view key : kUnsupportedKeys) {
    const auto found = arguments.find(key);
    if (found != arguments.end() && !is_off(found->second)) warn("{} is not supported, and has no effect", key);
  }
  std::vector<std::string_view> idle = split(kOtherModesKeys, ' ');
  std::erase_if(
      idle, [&](std::string_view key) { return !arguments.contains(key) || arguments.find(key)->second.is_none(); });
  if (idle.empty()) return;
  const std::size_t named = std::min(idle.size(), kMostNamed);
  warn("keys of other modes have no effect in predict: {}{}", fmt::join(std::span(idle).first(named), ", "),
       idle.size() > named ? fmt::format(" and {} more", idle.size() - named) : "");
}

}  // namespace

std::vector<std::string> key_names() {
  std::vector<std::string> names{"mode"};
  for (const Key& key : kPredictKeys) names.emplace_back(key.name);
  for (const std::string_view key : kUnsupportedKeys) names.emplace_back(key);
  for (const std::string_view key : split(kOtherModesKeys, ' ')) names.emplace_back(key);
  return names;
}

bool is_key(std::string_view name) { return std::ranges::count(key_names(), name) > 0; }

bool takes_value(std::string_view name) {
  const auto* key = std::ranges::find(kPredictKeys, name, &Key::name);
  return key != kPredictKeys.end() && key->usual != "True" && key->usual != "False" && name != "nms";
}

PredictSettings read_predict_settings(const Arguments& arguments) {
  PredictSettings settings;
  for (const Key& key : kPredictKeys) {
    const auto found = arguments.find(key.name);
    if (found == arguments.end() || found->second.is_none()) continue;
    concerning(key.name, ErrorKind::argument, [&] { key.apply(settings, found->second); });
  }
  if (settings.model.empty()) fail(ErrorKind::argument, "predict needs a model, as in model=best.onnx");
  if (settings.sources.empty()) fail(ErrorKind::argument, "predict needs a source, as in source=photos/");
  warn_of_idle_keys(arguments);
  if (settings.save.label_confidences && !settings.save.labels) warn("save_conf has no effect without save_txt");
  return settings;
}

std::string describe_predict_keys() {
  std::string text;
  for (const Key& key : kPredictKeys)
    text += fmt::format("  {:<20}{}\n", fmt::format("{}={}", key.name, key.usual), key.help);
  return text;
}

}  // namespace tercel
