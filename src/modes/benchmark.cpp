#include "backends/choice.h"
#include "base/json.h"
#include "base/process.h"
#include "base/text.h"
#include "keys/table.h"
#include "load/model_parts.h"
#include "media/files.h"
#include "modes/measuring.h"
#include "sinks/run_folder.h"

namespace tercel {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::string_view kReportFile = "benchmark.json";

struct Entrant {
  const BackendEntry* backend;
  int bits;
};

std::vector<Entrant> list_entrants(const Settings& settings, const ModelFile& file) {
  const DeviceName device = choose_device(settings.load, file);
  const std::string& named = settings.load.backend;
  std::vector<Entrant> entrants;
  for (const BackendEntry& backend : backend_entries()) {
    if (!is_one_of(named, {"", "auto"}) && &named_backend(named) != &backend) continue;
    for (const int bits : {32, 16}) {
      if (backend.reads(file.runs_as()) && backend.runs_on(device) && (bits == 32 || backend.has_half_precision) &&
          settings.benchmark_bits.value_or(bits) == bits) {
        entrants.push_back({&backend, bits});
      }
    }
  }
  if (entrants.empty())
    fail(ErrorKind::unavailable, "no back end runs {} models with that backend, device and quantize", file.runs_as());
  return entrants;
}

Json start_row(const Entrant& entrant) {
  return {{"backend", entrant.backend->module.file}, {"quantize", entrant.bits}};
}

Json measure_here(const Model& model, Settings settings, const Entrant& entrant, Console& console) {
  settings.load.backend = entrant.backend->module.file;
  settings.load.quantize = entrant.bits;
  Json row = start_row(entrant);
  try {
    row.update(measure_row(model, settings, console));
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
  Json keys;
  for (const auto& [name, value] : arguments) {
    if (!value.is_none() && name != "cfg" && find_key(name, Mode::benchmark) != nullptr) keys[name] = value.spelling();
  }
  keys.update(start_row(entrant));
  if (!settings.sources.empty()) keys["source"] = settings.sources.front();
  keys["model"] = settings.model;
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

/// A checkpoint as it is held, for when its file has changed: each row's process opens the model anew.
std::unique_ptr<TemporaryFile> stand_in_for(const Stage& stage) {
  if (!stage.file().checkpoint)
    concerning(stage.source()->name(), ErrorKind::model, [&] { stage.source()->require_unchanged(); });
  auto file = std::make_unique<TemporaryFile>();
  File::create(file->path()).write(*stage.file().checkpoint);
  return file;
}

/// Reports once what would make every row fail, and without a source takes one of the dataset's pictures. Returns the
/// folder that this may lie in.
std::shared_ptr<TemporaryFolder> look_at_dataset(const Model& model, Settings& settings, Console& console) {
  const Model apart = model.with(settings.load);  // So that its compiled network is not in any row's memory.
  const Stage& stage = parts_of(apart).first();
  DatasetOptions reading = settings.val.reading;
  reading.single_cls = stage.metadata().single_cls;
  const Dataset dataset = read_dataset(settings.val.data, stage.info(), reading, console.stop());
  for (const std::string& cause : dataset.skipped) console.error("skipped " + cause);
  if (settings.sources.empty()) settings.sources = {dataset.samples[dataset.samples.size() / 2].picture.string()};
  return dataset.unpacked;
}

RunFolder folder_for(const Stage& stage, const Settings& settings) {
  return {settings.outputs.folder, stage.metadata().task.value_or(Task::detect)};
}

/// Gives the text that it saved.
std::string save(const Json& report, const Settings& settings, Console& console, const RunFolder& folder) {
  const std::string text = dumped(report, 2) + '\n';
  folder.write(folder.path() / kReportFile, text);
  if (settings.json) File::standard_output().write(text);
  console.line(fmt::format("Results saved to {}", (folder.path() / kReportFile).string()));
  return text;
}

}  // namespace

Benchmarked run_benchmark(const Model& model, Settings settings, const Arguments& arguments, Console& console) {
  if (settings.json) console.leave_standard_output();
  const Stage& stage = parts_of(model).first();
  const HeldFile& source = *stage.source();
  if (settings.benchmark_layers) {
    Json report{{"model", source.name()}};
    report.update(measure_layers(model, settings, console));
    return {save(report, settings, console, folder_for(stage, settings)), 0};
  }
  const std::vector<Entrant> entrants = list_entrants(settings, stage.file());
  const std::unique_ptr<TemporaryFile> stand_in = source.has_changed() ? stand_in_for(stage) : nullptr;
  if (stand_in) settings.model = stand_in->path();
  if (!settings.sources.empty()) find_inputs(settings.sources.front());
  const bool has_picture = settings.val.data.empty() || !settings.sources.empty();
  const bool reads_dataset = !settings.val.data.empty() && (entrants.size() > 1 || !has_picture);
  const std::shared_ptr<TemporaryFolder> unpacked = reads_dataset ? look_at_dataset(model, settings, console) : nullptr;
  const RunFolder folder = folder_for(stage, settings);

  console.line(fmt::format("{:<13}{:>5}{:>9}{:>10}{:>11}{:>9}{:>10}{:>11}  {}", "Back end", "Bits", "Size MB",
                           "Accuracy", "Median ms", "p99 ms", "Images/s", "Memory MB", "Runtime"));
  Json report{{"model", source.name()}, {"results", Json::array()}};
  std::size_t failed = 0;
  for (const Entrant& entrant : entrants) {
    Json row = entrants.size() == 1 && has_picture ? measure_here(model, settings, entrant, console)
                                                   : measure_apart(arguments, settings, entrant, console.stop());
    row["size_mb"] = static_cast<double>(source.bytes()) / 1e6;
    if (row.contains("metric")) report["metric"] = row["metric"];
    failed += row.contains("error") || row.value("skipped", 0) > 0 ? 1 : 0;
    console.line(table_row(row));
    report["results"].push_back(std::move(row));
  }
  if (report.contains("metric")) console.line(fmt::format("Accuracy is {}", report["metric"].get<std::string>()));
  const std::string text = save(report, settings, console, folder);
  const bool none_ran =
      std::ranges::none_of(report["results"], [](const Json& row) { return row.contains("runtime"); });
  return {text, none_ran ? entrants.size() : failed};
}

}  // namespace tercel
