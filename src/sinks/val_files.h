#pragma once

#include "evaluation/scorer.h"
#include "sinks/run_folder.h"
#include "sinks/sink.h"

// What `val` saves.

namespace tercel {

/// The detections, clipped to their pictures: as label files if `options` say so, and with `as_json` in COCO's format.
/// The folder and the dataset must outlive it.
std::unique_ptr<Sink> detections_sink(RunFolder& folder, const SaveOptions& options, bool as_json,
                                      const Dataset& dataset);

void save_metrics(const Report& report, const Speed& mean, std::span<const std::string> skipped,
                  const RunFolder& folder);

/// The curves and the confusion matrix, under Ultralytics' file names. `conf` is the detections' threshold, if the task
/// has one.
void save_plots(const Report& report, Names names, std::optional<float> conf, const RunFolder& folder);

}  // namespace tercel
