#include "keys/settings.h"

#include "base/log.h"
#include "base/text.h"
#include "calibration/calibration.h"
#include "keys/table.h"
#include "keys/ultralytics.h"
#include "tracking/options.h"

namespace tercel {
namespace {

bool is_given(const Arguments& arguments, std::string_view name) {
  const auto found = arguments.find(name);
  return found != arguments.end() && !found->second.is_none();
}

bool is_for(const Key& key, Mode mode, Caller caller) {
  if (caller == Caller::loader) return key.is_in(mode) && key.has(Key::loads);
  return key.is_in(mode) && (caller != Caller::loaded_model || key.has(Key::calls));
}

/// The mode's keys that count in these settings: an export needs a device only to build an engine.
bool has_effect(const std::string& name, const Settings& settings, Mode mode, Caller caller) {
  if (mode == Mode::export_model && is_one_of(name, {"device", "workspace"}))
    return settings.exporting.format == ExportFormat::engine;
  const Key* key = find_key(name, mode);
  return name == "mode" || (key != nullptr && is_for(*key, mode, caller));
}

void warn_of_idle_keys(const Arguments& arguments, const Settings& settings, Mode mode, Caller caller) {
  constexpr std::size_t kMostNamed = 8;
  std::vector<std::string> idle;
  for (const auto& [name, value] : arguments) {
    if (value.is_none() || has_effect(name, settings, mode, caller)) continue;
    if (!is_one_of(name, kUnsupportedKeys)) {
      idle.push_back(name);
    } else if (lowercase(value.spelling()) != "false") {
      warn("{} is not supported, and has no effect", name);
    }
  }
  if (idle.empty()) return;
  std::string_view place = to_string(mode);
  if (caller == Caller::loader || caller == Caller::loaded_model)
    place = caller == Caller::loader ? "loading" : "a call";
  const std::size_t named = std::min(idle.size(), kMostNamed);
  warn("keys of other modes have no effect in {}: {}{}", place, fmt::join(std::span(idle).first(named), ", "),
       idle.size() > named ? fmt::format(" and {} more", idle.size() - named) : "");
}

/// Ultralytics' choice for a task.
std::string default_model(Task task) {
  if (task == Task::ocr) fail(ErrorKind::argument, "ocr needs models, as in model=DETECTOR recognizer=RECOGNIZER");
  if (task == Task::embed) fail(ErrorKind::argument, "embed needs a model, as in model=hf://facebook/dinov2-small");
  constexpr auto kSuffixes = std::to_array<std::string_view>({"", "-seg", "-pose", "-obb", "-cls", "-sem", "-depth"});
  std::string model = fmt::format("yolo26n{}.pt", kSuffixes.at(static_cast<std::size_t>(task)));
  warn("no model is given, so it is model={}", model);
  return model;
}

void settle_model(Settings& settings, Mode mode) {
  LoadOptions& load = settings.load;
  if (settings.dnn) load.backend = "opencv";
  load.performance =
      mode == Mode::val ? Performance::throughput : settings.predict.performance.value_or(load.performance);
  if (!settings.model.empty() || !load.recognizer.empty()) return;
  if (mode == Mode::export_model || mode == Mode::inspect || mode == Mode::compare || mode == Mode::serve)
    fail(ErrorKind::argument, "{} needs a model, as in model=best.pt", to_string(mode));
  if (!load.orientation.empty()) load.task = load.task.value_or(Task::ocr);
  settings.model = load.orientation.empty() ? default_model(load.task.value_or(Task::detect))
                                            : std::exchange(load.orientation, {}).string();
}

/// "0.40" as "0.4", "true" as "True", and a list as "0,2".
std::string usual_spelling(const Value& value) {
  if (value.kind() == Value::Kind::map) return value.spelling();
  if (value.kind() != Value::Kind::scalar) {
    std::vector<std::string> items;
    for (const Value& item : value.items()) items.push_back(usual_spelling(item));
    return fmt::format("{}", fmt::join(items, ","));
  }
  if (const auto number = parse_number<double>(value.text())) return fmt::format("{}", *number);
  const std::string word = lowercase(value.text());
  if (word == "true") return "True";
  return word == "false" ? "False" : value.text();
}

JobKeys job_keys(const Arguments& arguments, const Settings& settings, Mode mode) {
  JobKeys job{{"mode", std::string(to_string(mode))}};
  if (!settings.model.empty()) job["model"] = settings.model;
  for (const auto& [name, value] : arguments) {
    const Key* key = find_key(name, mode);
    if (key == nullptr || value.is_none() || key->has(Key::neutral)) continue;
    job.emplace(name, key->has(Key::names_file) || key->has(Key::any_text) ? value.text() : usual_spelling(value));
  }
  return job;
}

void settle_outputs(const Arguments& arguments, Settings& settings, Mode mode) {
  OutputOptions& outputs = settings.outputs;
  SaveOptions& save = outputs.save;
  save.features = settings.predict.visualize;
  save.is_blurred = settings.predict.blur != Blur::none;
  if ((!outputs.jsonl.empty() || save.dataset) && !is_given(arguments, "save")) save.drawn = false;
  if (save.split_every && !save.drawn) warn("split_every has no effect without save");
  if (is_one_of(lowercase(outputs.csv), {"true", "false"}))
    fail(ErrorKind::argument, "csv names a file, as in csv=results.csv");
  if (outputs.csv == "-" && outputs.jsonl == "-")
    fail(ErrorKind::argument, "csv and jsonl cannot both go to standard output");
  for (const char* key : {"zones", "save_dataset", "csv"}) {
    if (!is_given(arguments, key)) continue;
    if (outputs.skip_done) fail(ErrorKind::argument, "skip_done cannot continue the files of {}", key);
    if (!settings.predict.embed.empty()) fail(ErrorKind::argument, "embed finds no objects for {}", key);
  }
  if (!settings.predict.embed.empty()) save.take_embeddings();
  if (save.label_confidences && !save.labels) warn("save_conf has no effect without save_txt");
  if (outputs.skip_done && outputs.jsonl.empty())
    fail(ErrorKind::argument, "skip_done needs the file to continue, as in jsonl=results.jsonl");
  if (!outputs.jsonl.empty()) settings.job = job_keys(arguments, settings, mode);
}

void settle_tracker(Settings& settings) {
  settings.tracker = concerning("tracker", ErrorKind::argument, [&] {
    return settings.tracker_file.empty() ? TrackerOptions() : TrackerOptions::load(settings.tracker_file);
  });
  settings.tracker = with_keys(*settings.tracker, settings.tracker_keys);
  settings.tracker->persist = settings.persist.value_or(settings.tracker->persist);
}

ExportFormat format_named_by(const std::filesystem::path& output) {
  if (output.extension() == ".engine") return ExportFormat::engine;
  const bool is_folder = output.string().find("_openvino_model") != std::string::npos && output.extension() != ".onnx";
  return is_folder ? ExportFormat::openvino : ExportFormat::onnx;
}

/// 8 bits need pictures to calibrate on. Without any, a model runs as it was saved.
void settle_bits(Settings& settings) {
  LoadOptions& load = settings.load;
  const bool has_eight = load.quantize == 8 || settings.comparing.quantize == 8;
  if (!has_eight && !load.calibrate.empty()) warn("calibrate has no effect without quantize=8");
  if (!has_eight || !load.calibrate.empty()) return;
  if (settings.comparing.quantize == 8)
    fail(ErrorKind::argument, "against_quantize=8 needs pictures, as in calibrate=photos/");
  warn("quantize=8 has no effect without calibrate=, so the model runs as it was saved");
  load.quantize = 32;
}

void settle_calibration(Settings& settings) {
  ExportOptions& options = settings.exporting;
  LoadOptions& load = settings.load;
  if (options.calibrate.empty()) options.calibrate = load.data;
  if (options.calibrate.empty())
    fail(ErrorKind::argument, "quantize=8 needs pictures to calibrate on, as in data=data.yaml or data=photos/");
  if (options.opset.value_or(kQuantisedOpset) < kQuantisedOpset)
    fail(ErrorKind::argument, "quantize=8 needs opset {} or later", kQuantisedOpset);
  load.calibrate = options.calibrate;
}

void settle_export(const Arguments& arguments, Settings& settings) {
  ExportOptions& options = settings.exporting;
  const std::string device = std::exchange(settings.load.device, {});  // The model itself runs only to show its head.
  if (options.quantize == 8) settle_calibration(settings);
  if (options.quantize != 8 && !options.calibrate.empty()) warn("calibrate has no effect without quantize=8");
  if (!is_given(arguments, "format")) options.format = format_named_by(options.output);
  if ((options.opset || options.tensorrt) && !options.writes_onnx())
    fail(ErrorKind::argument, "{} is only for format=onnx or triton", options.opset ? "opset" : "tensorrt");
  if (options.format != ExportFormat::engine) {
    if (options.engine.stated.empty()) return;
    fail(ErrorKind::argument, "min_shapes, opt_shapes and max_shapes are only for format=engine");
  }
  options.device = DeviceName::parse(device.empty() ? "0" : device);
  if (!options.device.is_nvidia())
    fail(ErrorKind::argument, "an engine is built on the GPU that will run it, and not on device={}",
         to_string(options.device));
  options.dynamic = options.dynamic || !options.engine.stated.empty();
}

}  // namespace

Settings Settings::of(Mode mode, Caller caller) {
  Settings settings;
  settings.outputs.folder.name = to_string(mode);
  settings.outputs.save.drawn = caller == Caller::command_line;
  return settings;
}

Settings read_settings(const Arguments& arguments, Mode mode, Caller caller) {
  Settings settings = Settings::of(mode, caller);
  for (const Key& key : keys_for(settings)) {
    if (is_for(key, mode, caller) && is_given(arguments, key.name))
      concerning(key.name, ErrorKind::argument, [&] { key.field.read(arguments.find(key.name)->second); });
  }

  const bool takes_source = mode == Mode::predict || mode == Mode::track;
  if ((takes_source || mode == Mode::compare) && caller == Caller::command_line && settings.sources.empty())
    fail(ErrorKind::argument, "{} needs a source, as in source=photos/", to_string(mode));
  if (caller != Caller::loaded_model) settle_model(settings, mode);
  if (takes_source) settle_outputs(arguments, settings, mode);
  if (mode == Mode::track) settle_tracker(settings);
  settle_bits(settings);
  if (mode == Mode::export_model) settle_export(arguments, settings);
  warn_of_idle_keys(arguments, settings, mode, caller);
  return settings;
}

}  // namespace tercel
