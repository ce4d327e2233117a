#pragma once

#include <map>
#include <span>

#include "tercel/options.h"
#include "tercel/result.h"

namespace tercel {

/// Hides each of these in the result's picture, if it has one. The pixels are copied first.
void blur(Result& result, std::span<const Detection> objects, Blur manner);

/// Remembers where the objects of one video were, so that a frame in which one is missed does not show it.
class MissedObjects {
 public:
  /// A track is remembered for so many frames, and any other detection for a few.
  explicit MissedObjects(int track_buffer) : track_buffer_(track_buffer) {}

  /// Takes all of a frame's detections, and the tracks among them. Gives a box for each object that it lacks.
  std::vector<Detection> update(std::span<const Detection> detections, std::span<const Detection> tracks);

 private:
  struct Sighting {
    Box box;
    Point velocity;  // Pixels in a frame.
    int age = 0;     // Frames since.
  };

  /// From where each was last seen to where it is heading.
  void add_tracks(std::span<const Detection> tracks, std::vector<Detection>& missed);
  /// Around where each was last seen, since it has no course yet.
  void add_detections(std::span<const Detection> detections, std::vector<Detection>& missed);

  int track_buffer_;
  std::map<std::int64_t, Sighting> latest_;  // By track.
  std::vector<Sighting> recent_;             // Of any detection.
};

}  // namespace tercel
