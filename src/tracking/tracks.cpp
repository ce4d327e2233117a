#include "tracking/tracks.h"

#include <algorithm>
#include <unordered_set>

#include "geometry/shapes.h"

namespace tercel::tracking {

Outline::Outline(const RotatedBox& rotated, bool is_rotated) : upright(unturned(rotated)) {
  if (is_rotated) spread.emplace(rotated);
}

void Roster::extend(Track& track, Sighting& sighting, double doubt) {
  sighting.is_taken = true;
  track.filter.correct(sighting.box, doubt);
  track.last_frame = frame_;
  track.detection = sighting.index;
  track.score = sighting.score;
  if (std::exchange(track.is_lost, false)) refound_.push_back(&track);
}

Track& Roster::start(const Sighting& sighting, bool by_aspect) {
  all_.push_back({++last_id_, BoxFilter(sighting.box, by_aspect), frame_, frame_, sighting.index, sighting.score,
                  sighting.outline.spread.has_value()});
  return *live_.emplace_back(&all_.back());
}

void Roster::requeue(Track& track) {
  std::erase(live_, &track);
  live_.push_back(&track);
}

void Roster::end_frame(int track_buffer) {
  // Ultralytics removes an expired track a frame late, and until then it can be found again.
  std::erase_if(lost_,
                [&](const Track* track) { return !track->is_lost || frame_ - track->last_frame - 1 > track_buffer; });
  for (Track* track : live_) {
    track->is_lost = track->last_frame < frame_;
    if (track->is_lost && track->is_confirmed) lost_.push_back(track);
  }
  std::erase_if(live_, [](const Track* track) { return track->is_lost; });
  live_.insert(live_.end(), refound_.begin(), refound_.end());
  refound_.clear();
  remove_doubles();

  if (all_.size() == live_.size() + lost_.size()) return;
  std::unordered_set<const Track*> kept(live_.begin(), live_.end());
  kept.insert(lost_.begin(), lost_.end());
  all_.remove_if([&](const Track& track) { return !kept.contains(&track); });
}

void Roster::remove_doubles() {
  constexpr double kSameObject = 0.85;
  const auto span_of = [](const Track* track) { return track->last_frame - track->first_frame; };
  std::vector<Outline> outlines;
  for (const Track* track : lost_) outlines.push_back(track->outline());
  std::unordered_set<const Track*> doubles;
  for (const Track* live : live_) {
    const Outline outline = live->outline();
    for (std::size_t i = 0; i < lost_.size(); ++i) {
      if (overlap(outline, outlines[i]) > kSameObject)
        doubles.insert(span_of(live) > span_of(lost_[i]) ? lost_[i] : live);
    }
  }
  for (Tracks* tracks : {&live_, &lost_})
    std::erase_if(*tracks, [&](const Track* track) { return doubles.contains(track); });
}

}  // namespace tercel::tracking
