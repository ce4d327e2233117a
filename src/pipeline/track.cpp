#include "pipeline/track.h"

#include <map>
#include <utility>

#include "base/error.h"
#include "base/stopwatch.h"
#include "spec/task.h"

namespace tercel {
namespace {

/// One for each stream, and one for the file at hand.
class Trackers {
 public:
  explicit Trackers(const TrackerOptions& options) : options_(options), of_file_(options) {}

  Tracker& of(const Result& result) {
    if (result.frame && result.frame->arrival) return of_streams_.try_emplace(result.input, options_).first->second;
    if (std::exchange(file_, result.input) != result.input && !options_.persist) of_file_.reset();
    return of_file_;
  }

 private:
  TrackerOptions options_;
  Tracker of_file_;
  std::size_t file_ = 0;
  std::map<std::size_t, Tracker> of_streams_;
};

}  // namespace

Work plan_tracking(std::shared_ptr<const Predictor> predictor, PredictOptions options, const TrackerOptions& tracker) {
  const Task task = predictor->info().head.task;
  if (!finds_objects(task) || task == Task::ocr)
    fail(ErrorKind::argument, "track is for detect, segment, pose and obb, and this model's task is {}",
         to_string(task));
  const auto finish = [trackers = std::make_shared<Trackers>(tracker), keeps_image = options.keep_image,
                       keeps_suppressed = options.keep_suppressed](Result& result) {
    if (result.error) return;
    const Stopwatch watch;
    trackers->of(result).update(result);
    result.speed.postprocess += watch.elapsed();
    if (!keeps_image) result.image = {};
    if (!keeps_suppressed) result.suppressed = {};
  };
  options.conf = options.conf.value_or(0.1F);
  options.keep_image |= tracker.camera_motion && tracker.type != TrackerType::bytetrack;
  options.keep_suppressed |= tracker.type == TrackerType::tracktrack;
  Work work = plan_work(std::move(predictor), options);
  work.finish_in_order = finish;
  return work;
}

}  // namespace tercel
