#include "pipeline/run.h"

#include <algorithm>
#include <utility>

#include "base/cores.h"

namespace tercel {
namespace {

/// One worker for each stream. If a stream spans several cores, another decodes its next batch meanwhile.
std::size_t worker_count(const Job& job) {
  const int streams = job.runner->executable().most_streams();
  return std::max(streams, std::min(2 * streams, available_cores()));
}

}  // namespace

ReadOptions read_options(const Job& job, const PredictOptions& options) {
  return {job.recipe.colors == PixelFormat::rgb ? PixelFormat::bgr : job.recipe.colors, options.vid_stride, job.stop};
}

Run::Run(std::shared_ptr<const Predictor> predictor, Source source, const PredictOptions& options)
    : predictor_(std::move(predictor)),
      job_(predictor_->plan(options)),
      frames_(std::move(source), read_options(job_, options)),
      // Twice as many batches as workers, so that none waits behind a slow one that has to be handed over first.
      workers_(worker_count(job_), 2 * worker_count(job_)) {}

bool Run::submit_batch() {
  std::vector<Frame> batch;
  while (!source_ended_ && batch.size() < job_.batch) {
    std::optional<Frame> frame;
    try {
      frame = frames_.next();
    } catch (...) {
      source_failure_ = std::current_exception();
    }
    source_ended_ = !frame;
    if (frame) batch.push_back(std::move(*frame));
  }
  if (batch.empty()) return false;
  workers_.submit([this, frames = std::move(batch)]() mutable { return predictor_->predict(std::move(frames), job_); });
  return true;
}

std::optional<Result> Run::next() {
  if (finished_.empty() && !job_.stop.stop_requested()) {
    // A source that is slower than the model, such as a camera, must not hold back a result that is ready.
    while (!workers_.full() && submit_batch() && !workers_.ready()) {
    }
    if (!workers_.empty()) std::ranges::move(workers_.take(), std::back_inserter(finished_));
  }
  if (job_.stop.stop_requested()) return std::nullopt;
  if (finished_.empty()) {
    if (source_failure_) std::rethrow_exception(std::exchange(source_failure_, nullptr));
    return std::nullopt;
  }
  std::optional<Result> result = std::move(finished_.front());
  finished_.pop_front();
  return result;
}

}  // namespace tercel
