#pragma once

#include <map>
#include <mutex>

#include "predict/blur.h"
#include "tercel/tracker.h"

namespace tercel {

/// A tracker for each live stream, and one for the file at hand. Calls may share them, from any threads.
class Trackers {
 public:
  explicit Trackers(const TrackerOptions& options) : options_(options), of_file_(options) {}

  const TrackerOptions& options() const { return options_; }
  /// Unless `persists`, a new file gets a new tracker. A blur covers every detection, and each object that is missed.
  void update(Result& result, bool persists, Blur manner);

 private:
  struct OfVideo {
    explicit OfVideo(const TrackerOptions& options) : tracker(options), missed(options.track_buffer) {}

    Tracker tracker;
    MissedObjects missed;
  };

  OfVideo& of_video(const Result& result, bool persists);

  const TrackerOptions options_;
  std::mutex mutex_;
  OfVideo of_file_;
  std::size_t file_ = 0;
  std::map<std::size_t, OfVideo> of_streams_;
};

}  // namespace tercel
