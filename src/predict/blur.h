#pragma once

#include <map>
#include <span>

#include "tercel/options.h"
#include "tercel/result.h"

namespace tercel {

/// Hides each of these in the result's picture, if it has one. Borrowed pixels are copied first.
void blur(Result& result, std::span<const Detection> objects, Blur manner);

/// Remembers where the tracks of one video were, so that a frame in which one is missed does not show it.
class MissedTracks {
 public:
  /// A track is remembered for so many frames.
  explicit MissedTracks(int track_buffer) : track_buffer_(track_buffer) {}

  /// Takes a frame's tracks, and gives a box for each that it lacks: from where that was last seen to where it is
  /// heading.
  std::vector<Detection> update(std::span<const Detection> tracks);

 private:
  struct Sighting {
    Box box;
    Point velocity;  // Pixels in a frame.
    int age = 0;     // Frames since.
  };

  int track_buffer_;
  std::map<std::int64_t, Sighting> latest_;
};

}  // namespace tercel
