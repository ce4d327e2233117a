#pragma once

#include "sinks/console.h"
#include "sinks/job/jsonl_file.h"
#include "sinks/run_folder.h"
#include "sinks/sink.h"
#include "spec/model_info.h"
#include "tercel/tracker.h"

namespace tercel {

/// What the sinks need to know of a `predict` or `track`.
struct RunFacts {
  Task task = Task::detect;
  bool reads_text = false;  ///< A text detector alone only finds it.
  int batch = 1;
  int channels = 3;
  KeypointShape keypoints;
  std::optional<TrackerOptions> tracker;
  std::shared_ptr<const void> trackers;  ///< Calls that have the same go on with each other's tracks.
  std::span<const std::string> sources;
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

std::unique_ptr<Sink> folder_sink(std::shared_ptr<RunFolder> folder, const SaveOptions& options, const RunFacts& run,
                                  Console& console);
std::unique_ptr<Sink> dataset_sink(std::shared_ptr<RunFolder> folder, const OutputOptions& options, const RunFacts& run,
                                   Console& console);
std::unique_ptr<Sink> zone_sink(std::shared_ptr<RunFolder> folder, const OutputOptions& options, const RunFacts& run,
                                Console& console);
std::unique_ptr<Sink> csv_sink(File file, std::string name, const RunFacts& run, bool starts_anew);
std::unique_ptr<Sink> jsonl_sink(JsonlFile file, const RunFacts& run, const std::vector<bool>& done);
std::unique_ptr<Sink> console_sink(const OutputOptions& options, const RunFacts& run, const std::vector<bool>& done,
                                   Console& console);
std::unique_ptr<Sink> window_sink(const SaveOptions& options);

/// Throws if the zones cannot count in this run, and warns of each that is for none of its sources.
void check_zones_fit(std::span<const Zone> zones, const RunFacts& run);

}  // namespace tercel
