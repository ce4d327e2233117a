#include "tercel/tracker.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "geometry/shapes.h"
#include "tracking/camera_motion.h"
#include "tracking/tracks.h"

namespace tercel {
namespace {

/// A rotated box has its longer side as its width, so that the sides do not swap from one frame to the next.
RotatedBox box_of(const Detection& detection) {
  if (!detection.rotated) return {detection.box.center(), detection.box.width(), detection.box.height()};
  const auto [center, width, height, angle] = *detection.rotated;
  return width >= height ? *detection.rotated : RotatedBox{center, height, width, angle + std::numbers::pi / 2};
}

/// Those from `kept` on were suppressed.
std::vector<tracking::Sighting> sightings_of(std::span<const Detection> detections, std::size_t kept) {
  std::vector<tracking::Sighting> sightings;
  sightings.reserve(detections.size());
  for (std::size_t i = 0; i < detections.size(); ++i) {
    const RotatedBox box = box_of(detections[i]);
    if (box.width > 0 && box.height > 0 &&
        std::isfinite(box.center.x + box.center.y + box.width + box.height + box.angle))
      sightings.push_back({i, box, {box, detections[i].rotated.has_value()}, detections[i].score, i >= kept});
  }
  return sightings;
}

}  // namespace

struct Tracker::State {
  tracking::Rules rules;
  tracking::Roster roster;
  std::unique_ptr<tracking::CameraMotion> camera;

  std::optional<Transform> camera_motion(const Image& frame) {
    if (frame.empty() || !rules.camera_motion || rules.type == TrackerType::bytetrack) return std::nullopt;
    if (!camera) camera = load_module<tracking::MotionModule>(tracking::kMotionModule).create();
    return camera->follow(frame);
  }

  std::vector<Detection> update(std::vector<Detection> detections, std::size_t kept, const Image& frame) {
    std::vector<tracking::Sighting> sightings = sightings_of(detections, kept);
    tracking::Scene scene{.camera_motion = camera_motion(frame)};
    for (tracking::Sighting& sighting : sightings) scene.sightings.push_back(&sighting);
    roster.begin_frame();
    (rules.type == TrackerType::tracktrack ? tracking::step_tracktrack : tracking::step_bytetrack)(roster, scene,
                                                                                                   rules);
    roster.end_frame(rules.track_buffer);

    std::vector<Detection> tracked;
    tracked.reserve(roster.live().size());
    for (const tracking::Track* track : roster.live()) {
      if (!track->is_confirmed && track->first_frame > 1) continue;
      Detection& detection = tracked.emplace_back(std::move(detections[track->detection]));
      const RotatedBox box = track->filter.box();
      detection.track_id = track->id;
      detection.box = detection.rotated ? bounds(box.corners()) : unturned(box);
      if (detection.rotated) detection.rotated = box;
    }
    return tracked;
  }
};

Tracker::Tracker(const TrackerOptions& options) : state_(std::make_unique<State>(tracking::Rules(options))) {}
Tracker::Tracker(Tracker&& other) noexcept = default;
Tracker& Tracker::operator=(Tracker&& other) noexcept = default;
Tracker::~Tracker() = default;

std::vector<Detection> Tracker::update(std::vector<Detection> detections, const Image& frame) {
  const std::size_t count = detections.size();
  return state_->update(std::move(detections), count, frame);
}

void Tracker::update(Result& result) {
  if (result.error) return;
  const std::size_t kept = result.detections.size();
  if (state_->rules.type == TrackerType::tracktrack)
    result.detections.insert(result.detections.end(), result.suppressed.begin(), result.suppressed.end());
  result.detections = state_->update(std::move(result.detections), kept, result.image);
  for (Detection& detection : result.detections) {
    if (!detection.rotated && !result.size().empty()) detection.box = clamp(detection.box, result.size());
  }
}

void Tracker::reset() { state_ = std::make_unique<State>(state_->rules); }

}  // namespace tercel
