#pragma once

#include <cstddef>
#include <cstdint>
#include <list>
#include <optional>
#include <span>
#include <vector>

#include "geometry/overlap.h"
#include "tercel/tracker.h"
#include "tracking/assignment.h"
#include "tracking/box_filter.h"

namespace tercel::tracking {

/// A box in the forms that overlaps are computed from.
struct Outline {
  Outline(const RotatedBox& rotated, bool is_rotated);

  Box upright;                     ///< Before it is turned.
  std::optional<Gaussian> spread;  ///< Only of a rotated box.
};

/// ProbIoU if both are rotated, and else IoU.
inline double overlap(const Outline& a, const Outline& b) {
  return a.spread && b.spread ? prob_iou(*a.spread, *b.spread) : iou(a.upright, b.upright);
}

/// A detection of the current frame.
struct Sighting {
  std::size_t index;  ///< Among those that were given.
  RotatedBox box;
  Outline outline;
  float score;
  bool was_suppressed;
  bool is_taken = false;
};

using Sightings = std::vector<Sighting*>;

/// What TrackTrack remembers of a track's way.
struct Course {
  struct Step {
    std::int64_t frame;
    Box box;
  };

  std::vector<Step> steps;  ///< The latest few, oldest first.
  Quad heading;             ///< Of each corner.
  float earlier_score = 0;
  int sightings = 1;
};

struct Track {
  std::int64_t id;
  BoxFilter filter;
  std::int64_t first_frame;
  std::int64_t last_frame;  ///< In which it was seen. The next three are of that sighting.
  std::size_t detection;
  float score;
  bool is_rotated;
  bool is_confirmed = false;
  bool is_lost = false;
  Course course;

  Outline outline() const { return {filter.box(), is_rotated}; }
};

using Tracks = std::vector<Track*>;

/// The tracks of one video, and their life from birth to expiry, which is the same for every tracker.
class Roster {
 public:
  std::int64_t frame() const { return frame_; }
  /// In the order of the output.
  const Tracks& live() const { return live_; }
  const Tracks& lost() const { return lost_; }

  void begin_frame() { ++frame_; }
  /// Takes the sighting. `doubt` is the filter's.
  void extend(Track& track, Sighting& sighting, double doubt = 1);
  Track& start(const Sighting& sighting, bool by_aspect);
  /// Moves a live track behind the others.
  void requeue(Track& track);
  /// Live tracks that were not extended become lost, or go if they were not confirmed.
  void end_frame(int track_buffer);

 private:
  void remove_doubles();

  std::int64_t frame_ = 0;
  std::int64_t last_id_ = 0;
  std::list<Track> all_;
  Tracks live_;
  Tracks lost_;
  Tracks refound_;  // In this frame.
};

template <class T>
std::vector<T*> those_of(std::vector<T*> items, auto is_wanted) {
  std::erase_if(items, [&](const T* item) { return !is_wanted(*item); });
  return items;
}

/// Those that cost less than `limit`. `cost` takes a track, its outline and a sighting.
std::vector<Pair> pairs_under(double limit, const Tracks& tracks, const Sightings& sightings, auto cost) {
  std::vector<Pair> pairs;
  for (std::size_t row = 0; row < tracks.size(); ++row) {
    const Outline outline = tracks[row]->outline();
    for (std::size_t column = 0; column < sightings.size(); ++column) {
      const double price = cost(*tracks[row], outline, *sightings[column]);
      if (price < limit) pairs.push_back({row, column, price});
    }
  }
  return pairs;
}

/// One frame, for a tracker's step.
struct Scene {
  Sightings sightings;
  std::optional<Transform> camera_motion;  ///< Since the frame before.
};

/// Options with the defaults of their type filled in.
struct Rules : TrackerOptions {
  /// Throws for one that is out of range.
  explicit Rules(const TrackerOptions& options);

  float high;
  float low;
  float to_start;
  double to_match;
};

/// Also for BoT-SORT, which differs in its filter and in following the camera.
void step_bytetrack(Roster& roster, const Scene& scene, const Rules& rules);
void step_tracktrack(Roster& roster, const Scene& scene, const Rules& rules);

}  // namespace tercel::tracking
