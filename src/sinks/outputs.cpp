#include "sinks/outputs.h"

#include "base/error.h"
#include "base/log.h"
#include "media/files.h"
#include "spec/task.h"

namespace tercel {
namespace {

void check_resumable(const RunFacts& run) {
  for (const Input& input : run.inputs) {
    if (input.is_stream() || is_stream_url(input.name()) || input.image() != nullptr || input.bytes() != nullptr)
      fail(ErrorKind::argument, "skip_done goes by the paths of files, so it takes no live stream, array or bytes");
    if (run.tracker && (run.tracker->persist || !is_video_name(input.name())))
      fail(ErrorKind::argument, "skip_done cannot continue tracks, so with track it takes only videos, and no persist");
  }
}

/// Refuses what the task has nothing for.
void check_task(const OutputOptions& options, const RunFacts& run) {
  const Task task = run.task;
  const SaveOptions& save = options.save;
  const auto require = [&](bool is_met, std::string_view key) {
    if (!is_met) fail(ErrorKind::argument, "{} is not for the task {}", key, to_string(task));
  };
  require(save.zones.empty() || finds_objects(task), "zones");
  require(!save.dataset || finds_objects(task), "save_dataset");
  require(options.csv.empty() || finds_objects(task) || task == Task::classify, "csv");
  require(!save.text || task == Task::ocr, "save_text");
  if (save.text && !run.reads_text)
    fail(ErrorKind::argument, "save_text needs recognizer=, since this model finds text and does not read it");
  if (save.crops && !finds_objects(task)) warn("save_crop has no effect on the task {}", to_string(task));
}

bool is_file(const std::string& location) { return !location.empty() && location != "-"; }

/// It is not emptied yet.
File open_csv(const std::string& location, const RunFacts& run, Console& console) {
  if (is_file(location)) run.protected_files.check(location);
  if (is_file(location)) make_folders(fs::absolute(location).parent_path());
  File file = concerning(location, ErrorKind::output,
                         [&] { return is_file(location) ? File::claim(location) : File::standard_output(); });
  if (file.identity() == File::standard_output().identity()) console.leave_standard_output();
  return file;
}

bool is_first_to_write(const RunFacts& run, const std::string& location) {
  return run.earlier == nullptr || run.earlier->is_first_to_write(fs::weakly_canonical(location));
}

/// For a run that does not continue a job. A program's later calls add to the lines of its first.
void begin_lines(JsonlFile& file, const OutputOptions& options, const RunFacts& run, Console& console) {
  if (!is_first_to_write(run, options.jsonl)) return file.append();
  if (file.has_lines() && options.verbose)
    console.line(fmt::format("Replacing the earlier {}. skip_done=True continues a job instead", options.jsonl));
  file.start_anew();
}

/// The names that earlier runs saved under. A line names its stem only if that is not the input's own, so those go
/// first.
void reserve_stems(std::span<const EarlierInput> earlier, RunFolder& folder) {
  for (const EarlierInput& input : earlier) {
    if (!input.saved_as.empty()) folder.take_stem(input.saved_as, input.last_frame > 0);
  }
  for (const EarlierInput& input : earlier) {
    if (input.saved_as.empty() && input.has_results) folder.reserve_stem(input.name.path, input.last_frame > 0);
  }
}

}  // namespace

Outputs open_outputs(const OutputOptions& options, RunFacts run, Console& console) {
  const SaveOptions& save = options.save;
  if (options.skip_done) check_resumable(run);
  check_task(options, run);
  if (!save.zones.empty()) check_zones_fit(save.zones, run);
  if (is_file(options.jsonl) || is_file(options.csv) || save.anything()) {
    for (const Input& input : run.inputs) run.protected_files.add(input.name());
  }
  if (is_file(options.jsonl)) run.protected_files.check(options.jsonl);

  std::optional<JsonlFile> jsonl;
  JsonlFile::Resumed resumed{std::vector<bool>(run.inputs.size())};
  if (!options.jsonl.empty()) {
    jsonl.emplace(options.jsonl, run.job);
    if (jsonl->is_standard_output()) console.leave_standard_output();
    if (options.skip_done) resumed = jsonl->resume(run.inputs);
    if (is_file(options.jsonl)) run.protected_files.add(options.jsonl);
  }
  std::optional<File> csv;
  if (!options.csv.empty()) csv.emplace(open_csv(options.csv, run, console));
  if (is_file(options.csv)) run.protected_files.add(options.csv);

  // A result's files are saved before its line is written, so that a job which is continued finds them.
  Outputs outputs{.done = std::move(resumed.done)};
  if (save.anything()) {
    const auto folder = std::make_shared<RunFolder>(options.folder, run.task, std::move(run.protected_files),
                                                    run.earlier, suffixes_for(save));
    reserve_stems(resumed.kept, *folder);
    outputs.folder = folder->path();
    if (save.dataset) outputs.sinks.push_back(dataset_sink(folder, options, run, console));
    if (!save.zones.empty()) outputs.sinks.push_back(zone_sink(folder, options, run, console));
    if (save.has_files_for_each_input()) outputs.sinks.push_back(folder_sink(folder, save, run, console));
  }
  if (csv) outputs.sinks.push_back(csv_sink(*std::move(csv), options.csv, run, is_first_to_write(run, options.csv)));
  if (jsonl) {
    if (!options.skip_done) begin_lines(*jsonl, options, run, console);
    outputs.sinks.push_back(jsonl_sink(*std::move(jsonl), run, outputs.done));
  }
  outputs.sinks.push_back(console_sink(options, run, outputs.done, console));
  if (options.show) outputs.sinks.push_back(window_sink(save));
  return outputs;
}

}  // namespace tercel
