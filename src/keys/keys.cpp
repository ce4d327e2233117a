#include "keys/keys.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <limits>
#include <utility>

#include "base/error.h"
#include "base/limits.h"
#include "base/log.h"
#include "base/text.h"
#include "keys/key_table.h"
#include "spec/task.h"

namespace tercel {
namespace {

using Settings = PredictSettings;

constexpr int kAnyCount = std::numeric_limits<int>::max();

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
  const int bits = read_bits(value);
  if (bits == 8)
    warn("quantize={} has no effect here: 8 bits are chosen at export, and a model runs as it was saved",
         lowercase(value.text()));
  return bits == 16 ? 16 : 32;
}

/// True means the layer before the head.
std::vector<int> read_layers(const Value& value) {
  const std::string word = value.kind() == Value::Kind::scalar ? lowercase(value.text()) : "";
  if (word == "true") return {-2};
  return word == "false" ? std::vector<int>() : value.integers(-kAnyCount, kAnyCount);
}

Performance read_performance(const Value& value) {
  if (value.text() == "latency") return Performance::latency;
  if (value.text() == "throughput") return Performance::throughput;
  fail(ErrorKind::argument, "expected latency or throughput, but found '{}'", value.text());
}

LimitType read_limit_type(const Value& value) {
  if (!is_one_of(value.text(), "max min"))
    fail(ErrorKind::argument, "expected max or min, but found '{}'", value.text());
  return value.text() == "max" ? LimitType::max : LimitType::min;
}

// In the order of the help, and of reading: `save` comes after `jsonl`, which changes its default.
// clang-format off
constexpr auto kPredictKeys = std::to_array<Key<Settings>>({
    {"model", "", "A .pt or ONNX file, a model's folder, a URL, hf://OWNER/NAME[/FILE], or an official name",
     [](Settings& s, const Value& v) { s.model = v.text(); }},
    {"source", "", "A picture, video, folder, glob, .txt, .csv or .streams list, URL, or camera's number",
     [](Settings& s, const Value& v) { s.sources = read_sources(v); }},
    {"task", "", "detect, segment, pose, obb, classify, semantic, depth or ocr, for a model that does not say",
     [](Settings& s, const Value& v) { s.load.task = parse_task(v.text()); }},
    {"data", "", "A dataset's YAML, for a model without class names",
     [](Settings& s, const Value& v) { s.load.data = v.text(); }},
    {"recipe", "", "How pictures are prepared, for a classifier that does not say: imagenet, ultralytics or a map",
     [](Settings& s, const Value& v) { s.load.recipe = v.spelling(); }},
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
    {"nms", "", "False takes a checkpoint's NMS-free head; an export has the one it was made with",
     [](Settings& s, const Value& v) { s.load.nms = v.boolean(); }},
    {"augment", "False", "Also look at the picture smaller and mirrored, with a detection checkpoint",
     [](Settings& s, const Value& v) { s.predict.augment = v.boolean(); }},
    {"embed", "", "Give the feature vector of these layers of a checkpoint; True is the last before the head",
     [](Settings& s, const Value& v) { s.predict.embed = read_layers(v); }},
    {"visualize", "False", "Save a picture of the feature maps of each layer of a checkpoint",
     [](Settings& s, const Value& v) { s.save.features = s.predict.visualize = v.boolean(); }},
    {"imgsz", "", "One side, or height,width; by default the model's own",
     [](Settings& s, const Value& v) { s.predict.imgsz = v.size(limits::kInputSide); }},
    {"rect", "True", "Pad only up to the stride; a fixed-size export does so only if this is given",
     [](Settings& s, const Value& v) { s.predict.rect = v.boolean(); }},
    {"batch", "1", "Pictures for each forward pass",
     [](Settings& s, const Value& v) { s.predict.batch = v.integer(1, limits::kBatch); }},
    {"vid_stride", "1", "Take every nth frame of a video",
     [](Settings& s, const Value& v) { s.predict.vid_stride = v.integer(1, kAnyCount); }},
    {"stream_buffer", "False", "A live stream keeps up to 30 frames and then waits, and not just the newest",
     [](Settings& s, const Value& v) { s.predict.stream_buffer = v.boolean(); }},
    {"stream_timeout", "10", "Seconds without a frame after which a live stream is connected again",
     [](Settings& s, const Value& v) { s.predict.stream_timeout = v.number(0.01, 86'400); }},
    {"tile", "", "Also look at each part of this size, for small objects: one side, or height,width",
     [](Settings& s, const Value& v) { s.predict.tile = v.size(limits::kInputSide); }},
    {"tile_overlap", "0.2", "The least part of a tile's side that its neighbour shares",
     [](Settings& s, const Value& v) { s.predict.tile_overlap = read_fraction(v); }},
    {"recognizer", "", "For ocr: the model that reads the lines which model= finds",
     [](Settings& s, const Value& v) { s.recognizer = v.text(); }},
    {"orientation", "", "For ocr: a classifier that tells which lines are upside down",
     [](Settings& s, const Value& v) { s.orientation = v.text(); }},
    {"dictionary", "", "For ocr: a file of the recogniser's symbols, one on each line",
     [](Settings& s, const Value& v) { s.load.dictionary = v.text(); }},
    {"line_height", "", "For ocr: the height of the recogniser's input; by default its own",
     [](Settings& s, const Value& v) { s.load.line_height = v.integer(1, limits::kInputSide); }},
    {"characters", "", "For ocr: read only these, such as 0123456789",
     [](Settings& s, const Value& v) { s.predict.text.characters = v.text(); }},
    {"limit_type", "max", "For ocr: imgsz is the most for the longer side (max), or the least for the shorter (min)",
     [](Settings& s, const Value& v) { s.predict.text.limit_type = read_limit_type(v); }},
    {"thresh", "0.3", "For ocr: a pixel is text above this probability",
     [](Settings& s, const Value& v) { s.predict.text.thresh = read_fraction(v); }},
    {"box_thresh", "0.6", "For ocr: a line is kept from this mean probability",
     [](Settings& s, const Value& v) { s.predict.text.box_thresh = read_fraction(v); }},
    {"unclip_ratio", "1.5", "For ocr: how far a line's box reaches beyond its core",
     [](Settings& s, const Value& v) { s.predict.text.unclip_ratio = v.number(0, limits::kUnclipRatio); }},
    {"use_dilation", "False", "For ocr: widen the text's pixels by one before lines are found",
     [](Settings& s, const Value& v) { s.predict.text.use_dilation = v.boolean(); }},
    {"device", "", "cpu, an NVIDIA GPU's number, dla:N, intel:cpu, intel:gpu, intel:npu, intel:auto, tpu:N or vulkan:N",
     [](Settings& s, const Value& v) { s.load.device = v.text(); }},
    {"backend", "auto", "One that 'tercel checks' lists; auto takes ONNX Runtime if that can run the model",
     [](Settings& s, const Value& v) { s.load.backend = v.text(); }},
    {"dnn", "False", "The same as backend=opencv",
     [](Settings& s, const Value& v) { if (v.boolean()) s.load.backend = "opencv"; }},
    {"speedups", "True", "False runs the whole graph, and caches nothing",
     [](Settings& s, const Value& v) { s.load.speedups = v.boolean(); }},
    {"quantize", "32", "16 allows bf16 or fp16, where the device has them",
     [](Settings& s, const Value& v) { s.load.quantize = read_quantize(v); }},
    {"threads", "0", "Threads for inference; 0 takes every core",
     [](Settings& s, const Value& v) { s.load.threads = v.integer(0, limits::kThreads); }},
    {"performance", "", "latency or throughput; by default latency for one picture",
     [](Settings& s, const Value& v) { s.performance = read_performance(v); }},
    {"jsonl", "", "Write a line of JSON for each picture to this file, or - for standard output",
     [](Settings& s, const Value& v) { s.jsonl = v.text(); s.save.drawn = false; }},
    {"skip_done", "False", "Continue the jsonl file: skip the inputs that it holds, and try its failures again",
     [](Settings& s, const Value& v) { s.skip_done = v.boolean(); }},
    {"save", "True", "Save pictures and videos with the results drawn; False with jsonl",
     [](Settings& s, const Value& v) { s.save.drawn = v.boolean(); }},
    {"save_frames", "False", "Save each drawn frame of a video as a picture",
     [](Settings& s, const Value& v) { s.save.frames = v.boolean(); }},
    {"save_txt", "False", "Save label files; for semantic and depth, PNG maps",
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
    {"show", "False", "Show the drawn results in a window; Q or Escape ends the run",
     [](Settings& s, const Value& v) { s.save.shown = v.boolean(); }},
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

constexpr auto kTrackKeys = std::to_array<Key<Settings>>({
    {"tracker", "tracktrack", "tracktrack, bytetrack, botsort, or a tracker's YAML",
     [](Settings& s, const Value& v) { s.tracker = TrackerOptions::load(s.tracker_file = v.text()); }},
    {"persist", "False", "One tracker goes on from each file to the next, as for a folder of frames",
     [](Settings& s, const Value& v) { s.tracker.value().persist = v.boolean(); }},
    {"save_mot", "False", "Save each video's tracks in the MOT Challenge's text format",
     [](Settings& s, const Value& v) { s.save.mot = v.boolean(); }},
});
// clang-format on

// Ultralytics' predict has these too. Each is off by default, and Tercel cannot switch it on.
constexpr auto kUnsupportedKeys = std::to_array<std::string_view>({"channels_last", "compile"});

// For train, val, export, benchmark and inspect. A cfg= file holds them all, so they are accepted.
constexpr std::string_view kOtherModesKeys =
    "amp angle augmentations auto_augment bgr box cache close_mosaic cls cls_pw cls_remap copy_paste copy_paste_mode "
    "cos_lr cutmix "
    "degrees deterministic dfl dgrad dis distill_model dlam dlog dropout dynamic epochs erasing fliplr flipud format "
    "fraction freeze hsv_h hsv_s hsv_v json kobj lr0 lrf mask_ratio max_shapes min_shapes mixup momentum mosaic "
    "multi_scale nbs opset opt_shapes "
    "optimize optimizer output overlap_mask patience perspective plots pose pretrained profile resume rle save_json "
    "save_period scale seed shear simplify single_cls split tensorrt time translate val warmup_bias_lr "
    "warmup_epochs "
    "warmup_momentum weight_decay workers workspace";

bool is_off(const Value& value) {
  return value.is_none() || (value.kind() == Value::Kind::scalar && lowercase(value.text()) == "false");
}

/// `own` are the mode's keys.
void warn_of_idle_keys(const Arguments& arguments, std::string_view mode, std::string_view own) {
  for (const std::string_view key : kUnsupportedKeys) {
    const auto found = arguments.find(key);
    if (found != arguments.end() && !is_off(found->second)) warn("{} is not supported, and has no effect", key);
  }
  std::vector<std::string> idle = key_names();
  std::erase_if(idle, [&](const std::string& key) {
    return !arguments.contains(key) || key == "mode" || is_one_of(key, own) ||
           std::ranges::count(kUnsupportedKeys, key) > 0;
  });
  warn_of_other_modes_keys(mode, std::move(idle), arguments);
}

/// Ultralytics' choice for a task.
std::string default_model(Task task) {
  if (task == Task::ocr) fail(ErrorKind::argument, "ocr needs models, as in model=DETECTOR recognizer=RECOGNIZER");
  constexpr auto kSuffixes = std::to_array<std::string_view>({"", "-seg", "-pose", "-obb", "-cls", "-sem", "-depth"});
  std::string model = fmt::format("yolo26n{}.pt", kSuffixes.at(static_cast<std::size_t>(task)));
  warn("no model is given, so it is model={}", model);
  return model;
}

/// Gives each model of OCR its stage, or else fills in the default model.
void settle_models(Settings& settings) {
  if (!settings.recognizer.empty() || !settings.orientation.empty()) {
    settings.load.task = settings.load.task.value_or(Task::ocr);
    if (settings.model.empty() && settings.recognizer.empty()) std::swap(settings.model, settings.orientation);
    // With no detector, what is left is a recogniser.
    if (settings.recognizer.empty() && !settings.orientation.empty()) std::swap(settings.model, settings.recognizer);
  } else if (settings.model.empty()) {
    settings.model = default_model(settings.load.task.value_or(Task::detect));
  }
}

Settings read_source_settings(const Arguments& arguments, std::string_view mode, const std::string& own,
                              Caller caller) {
  const bool is_command = caller == Caller::command_line;
  Settings settings = read_keys(kPredictKeys, arguments, {.folder = {.name = mode}, .save = {.drawn = is_command}});
  if (is_command && settings.sources.empty())
    fail(ErrorKind::argument, "{} needs a source, as in source=photos/", mode);
  settle_models(settings);
  if (!settings.predict.embed.empty()) {  // There is nothing to draw, so the vectors are what is saved.
    settings.save.labels = std::exchange(settings.save.drawn, false) || settings.save.labels;
  }
  if (settings.skip_done && settings.jsonl.empty())
    fail(ErrorKind::argument, "skip_done needs the file to continue, as in jsonl=results.jsonl");
  const std::string keys = names_of(kPredictKeys) + own;
  if (!settings.jsonl.empty()) {
    settings.job = deciding_keys(arguments);
    std::erase_if(settings.job, [&](const auto& entry) { return !is_one_of(entry.first, keys); });
    settings.job["mode"] = mode;
    if (!settings.model.empty()) settings.job["model"] = settings.model;
  }
  warn_of_idle_keys(arguments, mode, keys);
  if (settings.save.label_confidences && !settings.save.labels) warn("save_conf has no effect without save_txt");
  return settings;
}

}  // namespace

std::vector<std::string> key_names() {
  std::vector<std::string> names{"mode"};
  for (const auto& key : kPredictKeys) names.emplace_back(key.name);
  for (const auto& key : kTrackKeys) names.emplace_back(key.name);
  for (const std::string_view key : kUnsupportedKeys) names.emplace_back(key);
  for (const std::string_view key : split(kOtherModesKeys, ' ')) names.emplace_back(key);
  return names;
}

bool is_key(std::string_view name) {
  static const std::vector<std::string> names = key_names();
  return std::ranges::count(names, name) > 0;
}

bool takes_value(std::string_view name) {
  const auto* key = std::ranges::find(kPredictKeys, name, &Key<Settings>::name);
  if (key == kPredictKeys.end()) return is_one_of(name, "format mask_ratio opset output split time tracker");
  return key->usual != "True" && key->usual != "False" && !is_one_of(name, "nms embed");
}

bool predict_takes(const std::string& key, const Value& value) {
  try {
    read_keys(kPredictKeys, {{key, value}});
    return true;
  } catch (const Error&) {
    return false;
  }
}

PredictSettings read_predict_settings(const Arguments& arguments, Caller caller) {
  return read_source_settings(arguments, "predict", "", caller);
}

PredictSettings read_track_settings(const Arguments& arguments, Caller caller) {
  return with_tracker(read_source_settings(arguments, "track", names_of(kTrackKeys), caller), arguments);
}

PredictSettings with_tracker(PredictSettings settings, const Arguments& arguments) {
  settings.tracker.emplace();
  return read_keys(kTrackKeys, arguments, std::move(settings));
}

PredictSettings read_shared_settings(const Arguments& arguments, std::string_view mode, std::string_view shared,
                                     std::string_view own) {
  Arguments chosen = arguments;
  std::erase_if(chosen, [&](const auto& argument) { return !is_one_of(argument.first, shared); });
  Settings settings = read_keys(kPredictKeys, chosen, {.folder = {.name = mode}});
  settle_models(settings);
  warn_of_idle_keys(arguments, mode, fmt::format("{}{}", shared, own));
  return settings;
}

std::string describe_shared_keys(std::string_view shared) {
  std::vector<Key<Settings>> keys(kPredictKeys.begin(), kPredictKeys.end());
  std::erase_if(keys, [&](const Key<Settings>& key) { return !is_one_of(key.name, shared); });
  return describe_keys(keys);
}

std::string describe_track_keys() { return describe_keys(kTrackKeys); }

std::string describe_predict_keys() { return describe_keys(kPredictKeys); }

}  // namespace tercel
