// ByteTrack (Zhang et al., 2022) and BoT-SORT (Aharon et al., 2022), without appearance.

#include "tracking/tracks.h"

namespace tercel::tracking {
namespace {

constexpr double kLimitForWeak = 0.5;
constexpr double kLimitToConfirm = 0.7;

void match(Roster& roster, const Tracks& tracks, const Sightings& sightings, double limit, bool fuses_score) {
  const auto cost = [=](const Track& /*track*/, const Outline& outline, const Sighting& sighting) {
    return 1 - overlap(outline, sighting.outline) * (fuses_score ? sighting.score : 1);
  };
  for (const Pair& pair : assign_optimally(pairs_under(limit, tracks, sightings, cost), limit)) {
    roster.extend(*tracks[pair.row], *sightings[pair.column]);
    tracks[pair.row]->is_confirmed = true;
  }
}

}  // namespace

void step_bytetrack(Roster& roster, const Scene& scene, const Rules& rules) {
  const Sightings strong = those_of(scene.sightings, [&](const Sighting& s) { return s.score >= rules.high; });
  const Sightings weak =
      those_of(scene.sightings, [&](const Sighting& s) { return s.score > rules.low && s.score < rules.high; });
  const Tracks unconfirmed = those_of(roster.live(), [](const Track& track) { return !track.is_confirmed; });
  Tracks known = those_of(roster.live(), [](const Track& track) { return track.is_confirmed; });
  known.insert(known.end(), roster.lost().begin(), roster.lost().end());

  for (Track* track : known) track->filter.predict(!track->is_lost);
  if (scene.camera_motion) {
    for (const Tracks* tracks : {&roster.live(), &roster.lost()}) {
      for (Track* track : *tracks) track->filter.follow_camera(*scene.camera_motion, track->is_rotated);
    }
  }

  const auto is_missed = [&](const Track& track) { return !track.is_lost && track.last_frame < roster.frame(); };
  const auto is_free = [](const Sighting& sighting) { return !sighting.is_taken; };
  match(roster, known, strong, rules.to_match, rules.fuse_score);
  match(roster, those_of(known, is_missed), weak, kLimitForWeak, false);
  match(roster, unconfirmed, those_of(strong, is_free), kLimitToConfirm, rules.fuse_score);
  for (const Sighting* sighting : those_of(strong, is_free)) {
    if (sighting->score >= rules.to_start)
      roster.start(*sighting, rules.type == TrackerType::bytetrack).is_confirmed = roster.frame() == 1;
  }
}

}  // namespace tercel::tracking
