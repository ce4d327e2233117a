// TrackTrack (Shim et al., 2025), without appearance.

#include <algorithm>
#include <cmath>
#include <functional>
#include <numbers>

#include "geometry/quad.h"
#include "tracking/tracks.h"

namespace tercel::tracking {
namespace {

constexpr int kFramesBack = 3;
constexpr double kLeastOverlap = 0.1;
constexpr float kLeastDoubt = 0.05F;

/// The newest, if the track was not seen in that frame.
Quad corners_in(const Course& course, std::int64_t frame) {
  const auto step = std::ranges::find(course.steps, frame, &Course::Step::frame);
  return corners_of((step == course.steps.end() ? course.steps.back() : *step).box);
}

Point direction(Point from, Point to) {
  constexpr double kTiny = 1e-5;
  const Point way{to.x - from.x, to.y - from.y};
  const double length = std::sqrt(way.x * way.x + way.y * way.y) + kTiny;
  return {way.x / length, way.y / length};
}

void add_step(Course& course, std::int64_t frame, const Box& box) {
  if (course.steps.size() > kFramesBack) course.steps.erase(course.steps.begin());
  course.steps.push_back({frame, box});
}

void renew_heading(Course& course) {
  const auto& [frame, box] = course.steps.back();
  const Quad now = corners_of(box);
  course.heading = {};
  for (int back = 1; back <= kFramesBack; ++back) {
    const Quad then = corners_in(course, frame - back);
    for (std::size_t i = 0; i < now.size(); ++i) {
      const Point way = direction(then[i], now[i]);
      course.heading[i].x += way.x / back / kFramesBack;
      course.heading[i].y += way.y / back / kFramesBack;
    }
  }
}

/// From 0 for straight on to 1 for straight back.
double turn(const Course& course, std::int64_t frame, const Box& box) {
  const Quad then = corners_in(course, frame - kFramesBack);
  const Quad now = corners_of(box);
  double sum = 0;
  for (std::size_t i = 0; i < now.size(); ++i) {
    const Point way = direction(then[i], now[i]);
    sum += std::acos(course.heading[i].x * way.x + course.heading[i].y * way.y);
  }
  return sum / 4 / std::numbers::pi;
}

double vertical_iou(const Box& a, const Box& b) {
  return (std::min(a.y2, b.y2) - std::max(a.y1, b.y1)) / (std::max(a.y2, b.y2) - std::min(a.y1, b.y1));
}

class Step {
 public:
  Step(Roster& roster, const Rules& rules) : roster_(roster), rules_(rules) {}

  void match(const Tracks& tracks, const Sightings& sightings, double limit) const {
    for (const Pair& pair : assign_in_rounds(pairs_under(limit, tracks, sightings, std::bind_front(&Step::cost, this)),
                                             limit, rules_.reduce_step)) {
      extend(*tracks[pair.row], *sightings[pair.column]);
    }
  }

  /// Only where there is no track, and no better newcomer.
  void start_tracks(const Sightings& free) const {
    std::vector<Box> taken;
    for (const Track* track : roster_.live()) {
      if (track->last_frame == roster_.frame()) taken.push_back(track->outline().upright);
    }
    Sightings best_first = those_of(free, [&](const Sighting& sighting) { return sighting.score > rules_.to_start; });
    std::ranges::stable_sort(best_first, std::greater{}, &Sighting::score);
    for (Sighting* sighting : best_first) {
      const Box& box = sighting->outline.upright;
      sighting->is_taken =
          std::ranges::none_of(taken, [&](const Box& other) { return iou(box, other) > rules_.tai_thr; });
      if (sighting->is_taken) taken.push_back(box);
    }
    for (const Sighting* sighting : free) {
      if (!sighting->is_taken) continue;
      Track& track = roster_.start(*sighting, false);
      track.course = {.steps = {{roster_.frame(), sighting->outline.upright}}, .earlier_score = sighting->score};
      track.is_confirmed = rules_.min_track_len <= 1;
    }
  }

 private:
  double cost(const Track& track, const Outline& outline, const Sighting& sighting) const {
    const Box& box = sighting.outline.upright;
    const double shared = iou(outline.upright, box);
    if (!(shared > kLeastOverlap)) return 1;
    const double expected_score = 2 * track.score - track.course.earlier_score;
    const double if_weak = sighting.score < rules_.high ? rules_.penalty_p : 0;
    return std::min(1 - shared * vertical_iou(outline.upright, box) +
                        rules_.conf_weight * std::abs(expected_score - sighting.score) +
                        rules_.angle_weight * sighting.score * turn(track.course, roster_.frame(), box) +
                        (sighting.was_suppressed ? rules_.penalty_q : if_weak),
                    1.0);
  }

  void extend(Track& track, Sighting& sighting) const {
    const bool was_lost = track.is_lost;
    Course& course = track.course;
    course.earlier_score = track.score;
    roster_.extend(track, sighting, std::max(1 - sighting.score, kLeastDoubt));
    add_step(course, roster_.frame(), was_lost ? track.outline().upright : sighting.outline.upright);
    if (!was_lost) renew_heading(course);
    if (track.is_confirmed) return;
    track.is_confirmed = ++course.sightings >= rules_.min_track_len;
    if (!track.is_confirmed) roster_.requeue(track);
  }

  Roster& roster_;
  const Rules& rules_;
};

}  // namespace

void step_tracktrack(Roster& roster, const Scene& scene, const Rules& rules) {
  for (const Tracks* tracks : {&roster.live(), &roster.lost()}) {
    for (Track* track : *tracks) {
      if (scene.camera_motion) track->filter.follow_camera(*scene.camera_motion, track->is_rotated);
      track->filter.predict(track->is_confirmed && !track->is_lost);
    }
  }
  const Tracks unconfirmed = those_of(roster.live(), [](const Track& track) { return !track.is_confirmed; });
  Tracks known = those_of(roster.live(), [](const Track& track) { return track.is_confirmed; });
  known.insert(known.end(), roster.lost().begin(), roster.lost().end());
  const Sightings usable = those_of(scene.sightings, [&](const Sighting& sighting) {
    return sighting.was_suppressed ? sighting.score > rules.high
                                   : sighting.score >= rules.high || sighting.score > rules.low;
  });
  const auto free_and_strong = [&] {
    return those_of(usable,
                    [&](const Sighting& s) { return !s.is_taken && !s.was_suppressed && s.score >= rules.high; });
  };

  const auto awaits_second_try = [&](const Track& track) {
    return track.is_lost && roster.frame() - track.last_frame - 1 <= rules.track_buffer;
  };

  const Step step(roster, rules);
  step.match(known, usable, rules.to_match);
  step.match(unconfirmed, free_and_strong(), rules.to_match);
  step.match(those_of(known, awaits_second_try), free_and_strong(), rules.lost_match_thr);
  step.start_tracks(free_and_strong());
}

}  // namespace tercel::tracking
