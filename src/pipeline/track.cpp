#include "pipeline/track.h"

#include <utility>

#include "base/error.h"
#include "base/stopwatch.h"
#include "spec/task.h"

namespace tercel {

void Trackers::update(Result& result, bool persists) {
  const std::scoped_lock lock(mutex_);
  if (result.frame && result.frame->arrival)
    return of_streams_.try_emplace(result.input, options_).first->second.update(result);
  if (std::exchange(file_, result.input) != result.input && !persists) of_file_.reset();
  of_file_.update(result);
}

Work plan_tracking(std::shared_ptr<const Predictor> predictor, PredictOptions options,
                   const std::shared_ptr<Trackers>& trackers, bool persists, const Tensor& planes) {
  const Task task = predictor->info().head.task;
  if (!finds_objects(task) || task == Task::ocr)
    fail(ErrorKind::argument, "track is for detect, segment, pose and obb, and this model's task is {}",
         to_string(task));
  const auto finish = [trackers, persists, keeps_image = options.keep_image,
                       keeps_suppressed = options.keep_suppressed](Result& result) {
    if (result.error) return;
    const Stopwatch watch;
    trackers->update(result, persists);
    result.speed.postprocess += watch.elapsed();
    if (!keeps_image) result.image = {};
    if (!keeps_suppressed) result.suppressed = {};
  };
  const TrackerOptions& tracker = trackers->options();
  options.conf = options.conf.value_or(0.1F);
  options.keep_image |= tracker.camera_motion && tracker.type != TrackerType::bytetrack;
  options.keep_suppressed |= tracker.type == TrackerType::tracktrack;
  Work work = plan_work(std::move(predictor), options, planes);
  work.finish_in_order = finish;
  return work;
}

}  // namespace tercel
