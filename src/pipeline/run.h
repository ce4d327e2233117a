#pragma once

#include <deque>
#include <exception>
#include <functional>
#include <memory>
#include <optional>

#include "base/ordered_workers.h"
#include "media/frames.h"
#include "pipeline/predictor.h"

namespace tercel {

/// What one call does with its source.
struct Work {
  ReadOptions reading;
  std::size_t batch = 1;
  std::size_t workers = 1;
  /// Gives a result for each frame, on any number of threads at once. It keeps alive what it uses.
  std::function<std::vector<Result>(std::vector<Frame>)> predict;
  /// If it is set, it gets each result in turn, on the reader's thread.
  std::function<void(Result&)> finish_in_order;
};

/// With `planes`, as for `Predictor::plan_planes`.
Work plan_work(std::shared_ptr<const Predictor> predictor, const PredictOptions& options, const Tensor& planes = {});

/// Its results have only their `image`, for this job to take later.
Work plan_decoding(const Job& job, const PredictOptions& options);

/// As `Model::predict_one`.
Result run_one(const Work& work, Input picture);

/// One call of `Model::predict`. The reader's thread walks the source and hands batches to workers, each of which
/// takes its batch from file to result. A fixed number of batches is under way, so memory does not grow.
class Run {
 public:
  Run(Work work, Source source);

  std::optional<Result> next();

 private:
  /// Reads one batch and submits it. False at the source's end, or if no live stream has a frame yet.
  bool submit_batch();
  /// A stream's frame is not taken before a worker is free, since a newer one may come.
  bool has_room() const { return frames_.is_live() ? workers_.size() < work_.workers : !workers_.full(); }
  bool is_stopped() const { return work_.reading.stop.stop_requested(); }

  Work work_;
  FrameReader frames_;
  bool source_ended_ = false;
  std::exception_ptr source_failure_;  // From the caller's iterator. Thrown after the results that came before it.
  std::deque<Result> finished_;
  OrderedWorkers<std::vector<Result>> workers_;  // Last, so that it stops before what its jobs use is destroyed.
};

}  // namespace tercel
