#include "predict/trackers.h"

#include <utility>

namespace tercel {

Trackers::OfVideo& Trackers::of_video(const Result& result, bool persists) {
  if (result.frame && result.frame->arrival) return of_streams_.try_emplace(result.input, options_).first->second;
  if (std::exchange(file_, result.input) != result.input && !persists) of_file_ = OfVideo(options_);
  return of_file_;
}

void Trackers::update(Result& result, bool persists, Blur manner) {
  const std::scoped_lock lock(mutex_);
  auto& [tracker, missed] = of_video(result, persists);
  if (manner == Blur::none) return tracker.update(result);
  std::vector<Detection> hidden = result.detections;
  tracker.update(result);
  std::ranges::move(missed.update(hidden, result.detections), std::back_inserter(hidden));
  blur(result, hidden, manner);
}

}  // namespace tercel
