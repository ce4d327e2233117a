#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "tercel/api.h"
#include "tercel/result.h"

namespace tercel {

/// Each coordinate is in pixels, or a percentage of the picture's side.
struct ZonePoint {
  double x = 0;
  double y = 0;
  bool x_is_percent = false;
  bool y_is_percent = false;

  friend bool operator==(const ZonePoint&, const ZonePoint&) = default;
};

// NOLINTBEGIN(readability-redundant-member-init)

/// A line that objects cross, or an area that they enter.
struct TERCEL_API Zone {
  std::string name{};
  /// Two make a line, and more an area. For a line that is drawn downwards, `in` is from left to right.
  std::vector<ZonePoint> points{};
  /// The point of a box that counts, in shares of its width and height. {0.5, 1} is where a person stands.
  Point anchor{0.5, 0.5};
  /// The one file or stream that it is for, in a run of several. A ZoneCounter does not look at it.
  std::string source{};

  bool is_line() const { return points.size() == 2; }
  /// Its points in pixels.
  Polygon on(Size picture) const;
  friend bool operator==(const Zone&, const Zone&) = default;
};

// NOLINTEND(readability-redundant-member-init)

/// From a YAML file, or from a map such as "{gate: [(400, 0), (400, 100%)]}". Throws an Error that names the zone.
TERCEL_API std::vector<Zone> read_zones(const std::string& file_or_map);

/// A track has crossed a line, or has entered or left an area.
struct ZoneEvent {
  std::size_t zone = 0;  ///< An index.
  bool is_in = false;
  int label = 0;  ///< The one that the track has had most often.
  std::int64_t track_id = 0;
  std::optional<double> dwell;  ///< On leaving an area: the seconds spent there, if the frames have times.
};

/// What one class has done in one zone.
struct ZoneCount {
  std::size_t zone = 0;
  int label = 0;
  std::int64_t in = 0;  ///< Crossings of a line, or entries into an area.
  std::int64_t out = 0;
  // For an area.
  std::int64_t occupancy = 0;  ///< In the latest frame.
  std::int64_t peak = 0;       ///< The most in any frame.
  /// Seconds, over all visits. One that is under way counts as far as it has come.
  std::optional<double> mean_dwell;
  std::optional<double> longest_dwell;
};

/// Counts the objects of one video in zones. Its memory does not grow with the video. It is for one thread at a time.
class TERCEL_API ZoneCounter {
 public:
  /// A track that is unseen for more than `track_buffer` frames is over, and leaves its areas. Throws an Error of kind
  /// `argument` that names a faulty zone.
  explicit ZoneCounter(std::vector<Zone> zones, int track_buffer = 30);
  ZoneCounter(ZoneCounter&& other) noexcept;
  ZoneCounter& operator=(ZoneCounter&& other) noexcept;
  ~ZoneCounter();

  /// Takes the next frame, and gives what happened in it. Detections without a `track_id` count only towards occupancy.
  /// `time` is in seconds, and by default the frame's own. A result with an error is passed over.
  std::vector<ZoneEvent> update(const Result& result, std::optional<double> time = std::nullopt);

  const std::vector<Zone>& zones() const;
  /// For each zone, and for each class that has been seen anywhere in the picture.
  std::vector<ZoneCount> counts() const;

 private:
  class State;

  std::unique_ptr<State> state_;
};

}  // namespace tercel
