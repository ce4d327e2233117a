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
  if (options.skip_done) check_resumable(run);
  if (options.save.crops && !finds_objects(run.task))
    warn("save_crop has no effect on the task {}", to_string(run.task));
  const bool writes_jsonl_file = !options.jsonl.empty() && options.jsonl != "-";
  if (writes_jsonl_file || options.save.anything()) {
    for (const Input& input : run.inputs) run.protected_files.add(input.name());
  }
  if (writes_jsonl_file) run.protected_files.check(options.jsonl);

  std::optional<JsonlFile> jsonl;
  JsonlFile::Resumed resumed{std::vector<bool>(run.inputs.size())};
  if (!options.jsonl.empty()) {
    jsonl.emplace(options.jsonl, run.job);
    if (jsonl->is_standard_output()) console.leave_standard_output();
    if (options.skip_done) resumed = jsonl->resume(run.inputs);
    if (writes_jsonl_file) run.protected_files.add(options.jsonl);
  }

  // A result's files are saved before its line is written, so that a job which is continued finds them.
  Outputs outputs{.done = std::move(resumed.done)};
  if (options.save.anything()) {
    RunFolder folder(options.folder, run.task, std::move(run.protected_files), run.earlier);
    reserve_stems(resumed.kept, folder);
    outputs.folder = folder.path();
    outputs.sinks.push_back(folder_sink(std::move(folder), options.save, run, console));
  }
  if (jsonl) {
    const bool is_first = run.earlier == nullptr || run.earlier->is_first_to_write(fs::weakly_canonical(options.jsonl));
    if (!options.skip_done) is_first ? jsonl->start_anew() : jsonl->append();
    outputs.sinks.push_back(jsonl_sink(*std::move(jsonl), run, outputs.done));
  }
  outputs.sinks.push_back(console_sink(options, run, outputs.done, console));
  if (options.show) outputs.sinks.push_back(window_sink(options.save.drawing));
  return outputs;
}

}  // namespace tercel
