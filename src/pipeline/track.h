#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "pipeline/run.h"
#include "tercel/tracker.h"

namespace tercel {

/// One for each stream, and one for the file at hand. Calls may share them, from any threads.
class Trackers {
 public:
  explicit Trackers(const TrackerOptions& options) : options_(options), of_file_(options) {}

  const TrackerOptions& options() const { return options_; }
  /// Unless `persists`, a new file gets a new tracker.
  void update(Result& result, bool persists);

 private:
  const TrackerOptions options_;
  std::mutex mutex_;
  Tracker of_file_;
  std::size_t file_ = 0;
  std::map<std::size_t, Tracker> of_streams_;
};

/// As `Model::track`. `planes` are as for `plan_work`.
Work plan_tracking(std::shared_ptr<const Predictor> predictor, PredictOptions options,
                   const std::shared_ptr<Trackers>& trackers, bool persists, const Tensor& planes = {});

}  // namespace tercel
