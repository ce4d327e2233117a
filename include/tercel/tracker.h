#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <vector>

#include "tercel/api.h"
#include "tercel/result.h"

namespace tercel {

enum class TrackerType : std::uint8_t { tracktrack, bytetrack, botsort };

// NOLINTBEGIN(readability-redundant-member-init)

/// The names are those of Ultralytics' tracker YAMLs. Where two defaults are given, the first is TrackTrack's.
struct TERCEL_API TrackerOptions {
  TrackerType type = TrackerType::tracktrack;
  /// Detections from this score on are matched first. 0.6 or 0.25.
  std::optional<float> track_high_thresh{};
  /// Those above this one can still continue a track. 0.25 or 0.1.
  std::optional<float> track_low_thresh{};
  /// What a detection needs to start a track. 0.7 or 0.25.
  std::optional<float> new_track_thresh{};
  /// The most that a match may cost, from 0 for the same box to 1. 0.7 or 0.8.
  std::optional<float> match_thresh{};
  /// Frames for which a lost track keeps its id.
  int track_buffer = 30;
  /// Moves the tracks with the camera, if the frames are given. ByteTrack never does.
  bool camera_motion = true;
  /// For `Model::track`: one tracker goes on from each file to the next, as for a folder of frames.
  bool persist = false;

  /// For ByteTrack and BoT-SORT: an overlap counts for less with a detection of lower score.
  bool fuse_score = true;

  // For TrackTrack.

  float conf_weight = 0.1F;    ///< Of a change in score, in a match's cost.
  float angle_weight = 0.05F;  ///< Of a change in direction.
  float penalty_p = 0.2F;      ///< Added for a detection under `track_high_thresh`.
  float penalty_q = 0.4F;      ///< Added for one that NMS suppressed.
  float reduce_step = 0.05F;   ///< By which `match_thresh` falls after each round of matching.
  float lost_match_thr = 0;    ///< The limit for a second try of tracks that are still lost (0 makes none).
  float tai_thr = 0.55F;       ///< No track starts where it overlaps another by more.
  int min_track_len = 3;       ///< Detections that confirm a track.

  /// From a tracker's YAML, or from a name such as "bytetrack" or "bytetrack.yaml" if there is no such file.
  static TrackerOptions load(const std::filesystem::path& yaml);
};

// NOLINTEND(readability-redundant-member-init)

/// Follows objects from each frame of one video to the next, whatever their labels. The detections can be anyone's.
/// It is for one thread at a time.
class TERCEL_API Tracker {
 public:
  /// Throws an Error of kind `argument` for an option that is out of range.
  explicit Tracker(const TrackerOptions& options = {});
  Tracker(Tracker&& other) noexcept;
  Tracker& operator=(Tracker&& other) noexcept;
  ~Tracker();

  /// Takes the next frame's detections, also if there are none, and gives those that belong to a confirmed track, with
  /// its `track_id` and its filtered box. `frame` is only for the camera's motion.
  std::vector<Detection> update(std::vector<Detection> detections, const Image& frame = {});

  /// The same in place, with the result's `image` and `suppressed` if it has them. Boxes are clipped to the picture.
  /// A result with an error is left alone.
  void update(Result& result);

  /// Forgets all tracks, and counts from 1 again.
  void reset();

 private:
  struct State;

  std::unique_ptr<State> state_;
};

}  // namespace tercel
