#include "modes/benchmark.h"

#include <fmt/format.h>

#include "backends/registry.h"
#include "base/process.h"
#include "base/text.h"
#include "evaluation/dataset.h"
#include "fetch/url.h"
#include "keys/key_table.h"
#include "keys/keys.h"
#include "media/files.h"
#include "modes/measuring.h"
#include "pipeline/predictor.h"
#include "pipeline/settings.h"
#include "publish/run_folder.h"

namespace tercel {
namespace {

using Json = nlohmann::ordered_json;
using Settings = BenchmarkSettings;

constexpr std::string_view kSharedKeys =
    "model task recipe cfg conf iou max_det nms imgsz rect batch device speedups threads project exist_ok save_dir";
constexpr std::string_view kReportFile = "benchmark.json";

// clang-format off
constexpr auto kBenchmarkKeys = std::to_array<Key<Settings>>({
    {"name", "benchmark", "This run's folder; a name that is taken gets -2, -3 and so on",
     [](Settings& s, const Value& v) { s.common.folder.name = v.text(); }},
    {"data", "", "A dataset, for the accuracy",
     [](Settings& s, const Value& v) { s.data = v.text(); }},
    {"split", "val", "The part of the dataset: val, test or train",
     [](Settings& s, const Value& v) { s.split = v.text(); }},
    {"source", "", "Its first 16 pictures are timed; by default one of the dataset's, or a grey one",
     [](Settings& s, const Value& v) { s.common.sources = {v.text()}; }},
    {"backend", "", "Measure only this one",
     [](Settings& s, const Value& v) { s.common.load.backend = v.text(); }},
    {"quantize", "", "Measure only 32 or 16 bits",
     [](Settings& s, const Value& v) { s.common.load.quantize = read_bits(v); }},
    {"time", "3", "Seconds for each figure of speed",
     [](Settings& s, const Value& v) { s.seconds = v.number(0, 86'400); }},
    {"json", "False", "Print the JSON in place of the table",
     [](Settings& s, const Value& v) { s.json = v.boolean(); }},
});
// clang-format on

struct Entrant {
  const BackendEntry* backend;
  int bits;
};

bool is_given(const Arguments& arguments, std::string_view key) {
  const auto found = arguments.find(key);
  return found != arguments.end() && !found->second.is_none() && found->second.text() != "auto";
}

std::vector<Entrant> list_entrants(const Arguments& arguments, const LoadOptions& options, const ModelFile& file) {
  const std::string device = device_for(options, file);
  std::vector<Entrant> entrants;
  for (const BackendEntry& backend : backend_entries()) {
    if (is_given(arguments, "backend") && &named_backend(options.backend) != &backend) continue;
    for (const int bits : {32, 16}) {
      if (backend.reads(file.runs_as()) && backend.runs_on(device) && (bits == 32 || backend.has_half_precision) &&
          (!is_given(arguments, "quantize") || bits == options.quantize)) {
        entrants.push_back({&backend, bits});
      }
    }
  }
  if (entrants.empty())
    fail(ErrorKind::unavailable, "no back end runs {} models with that backend, device and quantize", file.runs_as());
  return entrants;
}

/// With the weights that lie beside its file. 0 for a server.
double megabytes_of(const LocatedModel& model) {
  std::error_code absent;
  const auto size_of = [&](const fs::path& file) {
    return fs::is_regular_file(file, absent) ? fs::file_size(file, absent) : 0;
  };
  std::uintmax_t bytes = model.download ? model.download->bytes().size() : size_of(model.local_path);
  for (const fs::path& file : fs::recursive_directory_iterator(model.local_path, absent)) bytes += size_of(file);
  if (fs::is_regular_file(model.local_path, absent)) {
    for (const std::string& name : companions_of(model.local_path))
      bytes += size_of(model.local_path.parent_path() / name);
  }
  return static_cast<double>(bytes) / 1e6;
}

Json start_row(const Entrant& entrant) {
  return {{"backend", entrant.backend->module.file}, {"quantize", entrant.bits}};
}

Json measure_here(Settings settings, const Entrant& entrant, Console& console, const std::stop_token& stop) {
  settings.common.load.backend = entrant.backend->module.file;
  settings.common.load.quantize = entrant.bits;
  Json row = start_row(entrant);
  try {
    row.update(measure_setup(settings, console, stop));
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::stopped) throw;
    row[error.kind() == ErrorKind::unavailable ? "unavailable" : "error"] = error.what();
  }
  return row;
}

/// By this mode in a process of its own, whose memory is its own and whose crash ends no other row.
Json measure_apart(const Arguments& arguments, const Settings& settings, const Entrant& entrant,
                   const std::stop_token& stop) {
  const TemporaryFolder folder;
  Json keys = start_row(entrant);
  for (const auto& [key, value] : arguments) {
    if (value.is_none() ||
        !is_one_of(key, "task recipe conf iou max_det nms rect batch device speedups threads data split time"))
      continue;
    keys[key] = value.spelling();
  }
  if (const std::optional<Size> size = settings.common.predict.imgsz) keys["imgsz"] = {size->height, size->width};
  if (!settings.common.sources.empty()) keys["source"] = settings.common.sources.front();
  keys["model"] = settings.common.model;
  keys["save_dir"] = folder.path();
  const fs::path cfg = folder.path() / "keys.yaml";  // Not on its command line, where others could read a password.
  write_atomically(cfg, keys.dump());

  const int status =
      run_quietly({(module_folder() / "../../bin/tercel").string(), "benchmark", "cfg=" + cfg.string()}, stop);
  if (stop.stop_requested()) fail(ErrorKind::stopped, "the benchmark was stopped");
  if (fs::exists(folder.path() / kReportFile))
    return Json::parse(read_text(folder.path() / kReportFile, ErrorKind::output))["results"][0];
  Json row = start_row(entrant);
  row["error"] = fmt::format("its process ended with status {}", status);
  return row;
}

std::string table_row(const Json& row) {
  const std::string start = fmt::format("{:<13}{:>5}", row["backend"].get<std::string>(), row["quantize"].get<int>());
  if (row.contains("unavailable"))
    return fmt::format("{}  not available: {}", start, row["unavailable"].get<std::string>());
  if (row.contains("error")) return fmt::format("{}  failed: {}", start, row["error"].get<std::string>());
  const auto number = [&](const char* key) { return row[key].get<double>(); };
  return fmt::format("{}{:>9.1f}{:>10}{:>11.1f}{:>9.1f}{:>10.1f}{:>11.0f}  {}", start, number("size_mb"),
                     row.contains("accuracy") ? fmt::format("{:.4f}", number("accuracy")) : "-",
                     number("latency_median_ms"), number("latency_p99_ms"), number("images_per_second"),
                     number("memory_mb"), row["runtime"].get<std::string>());
}

/// What all rows share.
struct Subject {
  std::vector<Entrant> entrants;
  double megabytes = 0;
  Task task = Task::detect;
  std::shared_ptr<TemporaryFolder> dataset;   // That the picture may lie in.
  std::shared_ptr<TemporaryFile> checkpoint;  // That stands in for a file which has changed.
};

/// Reports what would make every row fail, and chooses the picture.
Subject prepare(const Arguments& arguments, Settings& settings, Console& console, const std::stop_token& stop,
                const Locator& locate) {
  PredictSettings& common = settings.common;
  const LoadOptions options = console.watching(common.load, stop);
  const std::string name = public_name(common.model);
  const LocatedModel model = concerning(name, ErrorKind::model, [&] { return locate(common.model, options); });
  Subject subject{list_entrants(arguments, options, model.file), megabytes_of(model),
                  model.file.metadata.task.value_or(Task::detect)};
  if (model.has_changed_on_disk) {  // Each row opens the model anew, and must find the weights that are held.
    if (!model.file.checkpoint) concerning(name, ErrorKind::model, refuse_changed_model);
    subject.checkpoint = std::make_shared<TemporaryFile>();
    File::create(subject.checkpoint->path()).write(*model.file.checkpoint);
    common.model = subject.checkpoint->path();
  }
  if (!common.sources.empty()) find_inputs(common.sources.front());
  if (settings.data.empty() || (subject.entrants.size() == 1 && !common.sources.empty())) return subject;

  const Predictor predictor =
      concerning(name, ErrorKind::model, [&] { return Predictor(model.file, options, name, true); });
  const Dataset dataset =
      read_dataset(settings.data, settings.split, predictor.info(), model.file.metadata.single_cls, stop);
  for (const std::string& cause : dataset.skipped) console.error("skipped " + cause);
  if (common.sources.empty()) common.sources = {dataset.samples[dataset.samples.size() / 2].picture.string()};
  subject.dataset = dataset.unpacked;
  return subject;
}

}  // namespace

Benchmarked run_benchmark(const Arguments& arguments, Console& console, const std::stop_token& stop,
                          const Locator& locate) {
  Settings settings =
      read_keys(kBenchmarkKeys, arguments,
                {read_shared_settings(arguments, "benchmark", kSharedKeys, names_of(kBenchmarkKeys) + " verbose")});
  if (settings.json) console.leave_standard_output();
  const bool has_picture = settings.data.empty() || !settings.common.sources.empty();  // So no model is loaded for it.
  const std::string name = public_name(settings.common.model);
  const Subject subject = prepare(arguments, settings, console, stop, locate);
  const ProtectedFiles none;
  const RunFolder folder(settings.common.folder, subject.task, none);

  console.line(fmt::format("{:<13}{:>5}{:>9}{:>10}{:>11}{:>9}{:>10}{:>11}  {}", "Back end", "Bits", "Size MB",
                           "Accuracy", "Median ms", "p99 ms", "Images/s", "Memory MB", "Runtime"));
  Json report{{"model", name}, {"results", Json::array()}};
  std::size_t failed = 0;
  for (const Entrant& entrant : subject.entrants) {
    Json row = subject.entrants.size() == 1 && has_picture ? measure_here(settings, entrant, console, stop)
                                                           : measure_apart(arguments, settings, entrant, stop);
    row["size_mb"] = subject.megabytes;
    if (row.contains("metric")) report["metric"] = row["metric"];
    failed += row.contains("error") || row.value("skipped", 0) > 0 ? 1 : 0;
    console.line(table_row(row));
    report["results"].push_back(std::move(row));
  }
  if (report.contains("metric")) console.line(fmt::format("Accuracy is {}", report["metric"].get<std::string>()));
  const std::string text = report.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
  folder.write(folder.path() / kReportFile, text);
  if (settings.json) File::standard_output().write(text);
  console.line(fmt::format("Results saved to {}", (folder.path() / kReportFile).string()));
  const bool none_ran =
      std::ranges::none_of(report["results"], [](const Json& row) { return row.contains("runtime"); });
  return {text, none_ran ? subject.entrants.size() : failed};
}

std::string describe_benchmark_keys() { return describe_shared_keys(kSharedKeys) + describe_keys(kBenchmarkKeys); }

}  // namespace tercel
