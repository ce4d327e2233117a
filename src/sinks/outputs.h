#pragma once

#include "sinks/console.h"
#include "sinks/job/jsonl_file.h"
#include "sinks/run_folder.h"
#include "sinks/sink.h"
#include "tercel/tracker.h"

namespace tercel {

/// What the sinks need to know of a `predict` or `track`.
struct RunFacts {
  Task task = Task::detect;
  int batch = 1;
  int channels = 3;
  std::optional<TrackerOptions> tracker;
  std::span<const Input> inputs;
  ProtectedFiles protected_files;  ///< Those besides the inputs.
  Job job;                         ///< Only for `jsonl`.
  /// Null except for a program's calls, which add to each other's files.
  EarlierCalls* earlier = nullptr;
};

struct Outputs {
  Sinks sinks;
  std::vector<bool> done;  ///< For each input, whether an earlier run of the job finished it.
  fs::path folder;         ///< Empty if nothing is saved.
};

/// Opens the sinks that the options ask for. If it throws, no earlier file has been emptied.
Outputs open_outputs(const OutputOptions& options, RunFacts run, Console& console);

// A file for each sink. A result's `input` counts only the inputs that are not `done`.

std::unique_ptr<Sink> folder_sink(RunFolder folder, const SaveOptions& options, const RunFacts& run, Console& console);
std::unique_ptr<Sink> jsonl_sink(JsonlFile file, const RunFacts& run, const std::vector<bool>& done);
std::unique_ptr<Sink> console_sink(const OutputOptions& options, const RunFacts& run, const std::vector<bool>& done,
                                   Console& console);
std::unique_ptr<Sink> window_sink(const DrawOptions& options);

}  // namespace tercel
