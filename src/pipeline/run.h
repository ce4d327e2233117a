#pragma once

#include <deque>
#include <exception>
#include <memory>
#include <optional>

#include "base/ordered_workers.h"
#include "media/frames.h"
#include "pipeline/predictor.h"

namespace tercel {

/// One call of `Model::predict`. The reader's thread walks the source and hands batches to workers, each of which
/// takes its batch from file to result. A fixed number of batches is under way, so memory does not grow.
class Run {
 public:
  Run(std::shared_ptr<const Predictor> predictor, Source source, const PredictOptions& options);

  std::optional<Result> next();

 private:
  /// Reads one batch and submits it. False at the source's end.
  bool submit_batch();

  std::shared_ptr<const Predictor> predictor_;
  Job job_;
  FrameReader frames_;
  bool source_ended_ = false;
  std::exception_ptr source_failure_;  // From the caller's iterator. Thrown after the results that came before it.
  std::deque<Result> finished_;
  OrderedWorkers<std::vector<Result>> workers_;  // Last, so that it stops before what its jobs use is destroyed.
};

/// How a call's source is to be read for this model.
ReadOptions read_options(const Job& job, const PredictOptions& options);

}  // namespace tercel
