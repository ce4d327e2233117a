#include "pipeline/run.h"

#include <algorithm>
#include <utility>

#include "base/cores.h"
#include "base/error.h"
#include "fetch/url.h"
#include "media/background.h"
#include "pipeline/forward.h"

namespace tercel {
namespace {

/// One worker for each stream. If a stream spans several cores, another decodes its next batch meanwhile.
std::size_t worker_count(const Job& job) {
  const int streams = job.runner->executable().streams();
  return std::max(streams, std::min(2 * streams, available_cores()));
}

}  // namespace

Work plan_decoding(const Job& job, const PredictOptions& options) {
  PixelFormat colors = job.recipe.colors == PixelFormat::rgb ? PixelFormat::bgr : job.recipe.colors;
  const bool is_for_text = job.runner->info().head.task == Task::ocr;
  if (is_for_text && colors != PixelFormat::bands) colors = PixelFormat::bgra;
  if (options.vid_stride < 1) fail(ErrorKind::argument, "vid_stride is {}, and must be at least 1", options.vid_stride);
  constexpr double kDay = 86'400;
  const std::chrono::duration<double> timeout(in_range("stream_timeout", options.stream_timeout, 0.01, kDay));
  return {{colors, options.vid_stride, job.stop, options.stream_buffer, timeout, is_for_text},
          job.batch,
          worker_count(job),
          [recipe = job.recipe, is_for_text](std::vector<Frame> frames) {
            std::vector<Result> results;
            results.reserve(frames.size());
            for (Frame& frame : frames) {
              if (is_for_text)
                frame.decode = [decode = std::move(frame.decode)] { return on_contrasting_background(decode()); };
              results.push_back(decoded(std::move(frame), recipe));
            }
            return results;
          }};
}

Work plan_work(std::shared_ptr<const Predictor> predictor, const PredictOptions& options, const Tensor& planes) {
  Job job = planes.count() == 0 ? predictor->plan(options) : predictor->plan_planes(planes, options);
  Work work = plan_decoding(job, options);
  work.predict = [decode = std::move(work.predict), predictor = std::move(predictor),
                  job = std::move(job)](std::vector<Frame> frames) {
    std::vector<Result> results = decode(std::move(frames));
    predictor->predict(results, job);
    return results;
  };
  return work;
}

Result run_one(const Work& work, Input picture) {
  const std::string name = public_name(picture.name());
  std::optional<Frame> frame = FrameReader(std::move(picture), work.reading).next();
  std::vector<Frame> frames;
  if (frame) frames.push_back(std::move(*frame));
  std::vector<Result> results = work.predict(std::move(frames));
  if (work.reading.stop.stop_requested()) fail(ErrorKind::stopped, "the prediction was stopped");
  if (results.empty())
    fail(ErrorKind::input, "{}: the video has fewer than vid_stride={} frames", name, work.reading.vid_stride);
  if (const std::optional<Error>& error = results.front().error) throw Error(*error);
  return std::move(results.front());
}

Run::Run(Work work, Source source)
    : work_(std::move(work)),
      frames_(std::move(source), work_.reading),
      // Twice as many batches as workers, so that none waits behind a slow one that has to be handed over first.
      workers_(work_.workers, 2 * work_.workers) {}

bool Run::submit_batch() {
  std::vector<Frame> batch;
  while (!source_ended_ && batch.size() < work_.batch) {
    std::optional<Frame> frame;
    try {
      frame = frames_.next(/*may_wait=*/batch.empty() && workers_.empty());
    } catch (...) {
      source_failure_ = std::current_exception();
    }
    source_ended_ = !frame && !frames_.is_live();
    if (!frame) break;
    batch.push_back(std::move(*frame));
  }
  if (batch.empty()) return false;
  workers_.submit([this, frames = std::move(batch)]() mutable { return work_.predict(std::move(frames)); });
  return true;
}

std::optional<Result> Run::next() {
  constexpr std::chrono::milliseconds kLookAgain{2};  // For a stream's next frame, while a worker is idle.
  while (finished_.empty() && !is_stopped()) {
    // A source that is slower than the model, such as a camera, must not hold back a result that is ready.
    while (has_room() && submit_batch() && !workers_.ready()) {
    }
    if (workers_.empty()) break;
    if (frames_.is_live() && has_room() && !workers_.ready(kLookAgain)) continue;
    std::ranges::move(workers_.take(), std::back_inserter(finished_));
  }
  if (is_stopped()) return std::nullopt;
  if (finished_.empty()) {
    if (source_failure_) std::rethrow_exception(std::exchange(source_failure_, nullptr));
    return std::nullopt;
  }
  std::optional<Result> result = std::move(finished_.front());
  finished_.pop_front();
  if (work_.finish_in_order) work_.finish_in_order(*result);
  return result;
}

}  // namespace tercel
