#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "base/error.h"
#include "tercel/zones.h"
#include "zones/outline.h"

namespace tercel {
namespace {

using Time = std::optional<double>;  // Seconds.

// A box is clear of an edge from this distance on, and nearer it may be trembling.
constexpr double kMarginOfBox = 0.25;
constexpr double kMarginOfPicture = 0.01;  // Of its diagonal, for small boxes.

/// Where one track stands in one zone.
struct Standing {
  std::optional<bool> is_in;  // In its latest frame. Unknown while it has only been exactly on a line.
  bool counts_as_in = false;  // It follows `is_in`, but not while the box trembles on the edge.
  // At a line.
  bool is_settled = true;       // It has been clear of it since it last counted.
  bool crossed_within = false;  // Its latest crossing was between the ends.
  // Of a visit to an area.
  Time entered_at;
  Time left_at;
  int frames_outside = 0;
  int label = 0;
};

struct Followed {
  Box box;
  std::int64_t last_frame = 0;
  Time last_time;
  std::map<int, std::int64_t> votes;  // Frames, by label.
  std::vector<Standing> standings;    // By zone.

  int label() const { return std::ranges::max_element(votes, {}, &decltype(votes)::value_type::second)->first; }
};

/// A ZoneCount, with the sums behind its dwell times.
struct Tally {
  ZoneCount count;
  std::int64_t timed_visits = 0;
  double dwell_sum = 0;

  Time add_visit(Time from, Time to) {
    if (!from || !to) return std::nullopt;
    const double dwell = std::max(*to - *from, 0.0);
    count.longest_dwell = std::max(count.longest_dwell.value_or(0), dwell);
    count.mean_dwell = (dwell_sum += dwell) / static_cast<double>(++timed_visits);
    return dwell;
  }
};

Point anchor_of(const Box& box, const Zone& zone) {
  return {std::lerp(box.x1, box.x2, zone.anchor.x), std::lerp(box.y1, box.y2, zone.anchor.y)};
}

}  // namespace

class ZoneCounter::State {
 public:
  State(std::vector<Zone> zones, int track_buffer)
      : zones_(std::move(zones)), track_buffer_(in_range("track_buffer", track_buffer, {0})) {
    check_zones(zones_);
  }

  const std::vector<Zone>& zones() const { return zones_; }

  std::vector<ZoneEvent> update(const Result& result, Time time) {
    ++frame_;
    time_ = time;
    picture_ = result.size();
    outlines_.clear();
    for (const Zone& zone : zones_) outlines_.push_back(zone.on(picture_));
    for (auto& [label, tallies] : tallies_) {
      for (Tally& tally : tallies) tally.count.occupancy = 0;
    }
    for (const Detection& found : result.detections) {
      if (std::isfinite(found.box.width() + found.box.height())) see(found);
    }
    for (auto track = tracks_.begin(); track != tracks_.end();)
      track = expire(track->first, track->second) ? tracks_.erase(track) : std::next(track);
    return std::exchange(events_, {});
  }

  std::vector<ZoneCount> counts() const {
    std::map<int, std::vector<Tally>> tallies = tallies_;
    for (const auto& [id, track] : tracks_) {
      for (std::size_t zone = 0; const Standing& standing : track.standings) {
        if (is_visiting(standing, zone))
          tallies.at(standing.label)[zone].add_visit(standing.entered_at, last_inside(track, standing));
        ++zone;
      }
    }
    std::vector<ZoneCount> counts;
    for (std::size_t zone = 0; zone < zones_.size(); ++zone) {
      for (const auto& [label, of_label] : tallies) counts.push_back(of_label[zone].count);
    }
    return counts;
  }

 private:
  Tally& tally_of(int label, std::size_t zone) {
    std::vector<Tally>& tallies = tallies_[label];
    while (tallies.size() < zones_.size()) tallies.push_back({{.zone = tallies.size(), .label = label}});
    return tallies[zone];
  }

  bool is_visiting(const Standing& standing, std::size_t zone) const {
    return standing.counts_as_in && !zones_[zone].is_line();
  }

  static Time last_inside(const Followed& track, const Standing& standing) {
    return standing.is_in == true ? track.last_time : standing.left_at;
  }

  void see(const Detection& found) {
    Followed* track = found.track_id ? &tracks_[*found.track_id] : nullptr;
    if (track != nullptr) {
      ++track->votes[found.label];
      track->standings.resize(zones_.size());
    }
    for (std::size_t zone = 0; zone < zones_.size(); ++zone) {
      const Bearing bearing = bearing_of(anchor_of(found.box, zones_[zone]), outlines_[zone]);
      ZoneCount& count = tally_of(track != nullptr ? track->label() : found.label, zone).count;
      if (!zones_[zone].is_line() && bearing.depth >= 0) count.peak = std::max(count.peak, ++count.occupancy);
      if (track == nullptr) continue;
      zones_[zone].is_line() ? follow_at_line(*track, found, zone, bearing)
                             : follow_in_area(*track, found, zone, bearing);
    }
    if (track == nullptr) return;
    track->box = found.box;
    track->last_frame = frame_;
    track->last_time = time_;
  }

  bool is_clear(const Box& box, Bearing bearing) const {
    const double across = std::abs(bearing.direction.x) * box.width() + std::abs(bearing.direction.y) * box.height();
    return std::abs(bearing.depth) >=
           std::max(kMarginOfBox * across, kMarginOfPicture * std::hypot(picture_.width, picture_.height));
  }

  /// A crossing counts at once. Until the box is then clear of the line, only the side on which it ends up matters.
  void follow_at_line(Followed& track, const Detection& found, std::size_t index, Bearing bearing) {
    if (bearing.depth == 0) return;
    const Zone& zone = zones_[index];
    Standing& standing = track.standings[index];
    const bool is_in = bearing.depth > 0;
    if (!standing.is_in) standing.is_in = standing.counts_as_in = is_in;
    if (std::exchange(standing.is_in, is_in) != is_in)
      standing.crossed_within =
          passes_between(anchor_of(track.box, zone), anchor_of(found.box, zone), outlines_[index]);
    standing.is_settled = standing.is_settled || is_clear(found.box, bearing);
    if (!standing.is_settled || std::exchange(standing.counts_as_in, is_in) == is_in || !standing.crossed_within)
      return;
    standing.is_settled = is_clear(found.box, bearing);
    count(found.track_id.value(), track, index, time_);
  }

  /// An entry counts at once, and an exit when the box is clear of the area or has stayed outside.
  void follow_in_area(Followed& track, const Detection& found, std::size_t index, Bearing bearing) {
    Standing& standing = track.standings[index];
    const bool is_in = bearing.depth >= 0;
    if (std::exchange(standing.is_in, is_in) == true && !is_in) standing.left_at = time_;
    standing.frames_outside = is_in || !standing.counts_as_in ? 0 : standing.frames_outside + 1;
    const bool is_sure = is_in || is_clear(found.box, bearing) || standing.frames_outside > track_buffer_;
    if (is_sure && std::exchange(standing.counts_as_in, is_in) != is_in)
      count(found.track_id.value(), track, index, is_in ? time_ : standing.left_at);
  }

  void count(std::int64_t id, Followed& track, std::size_t zone, Time time) {
    Standing& standing = track.standings[zone];
    const bool ends_visit = !standing.counts_as_in && !zones_[zone].is_line();
    if (!ends_visit) standing.label = track.label();
    Tally& tally = tally_of(standing.label, zone);
    ++(standing.counts_as_in ? tally.count.in : tally.count.out);
    const Time dwell = ends_visit ? tally.add_visit(standing.entered_at, time) : std::nullopt;
    standing.entered_at = time;
    events_.push_back({zone, standing.counts_as_in, standing.label, id, dwell});
  }

  /// Whether the track is over. It has then left its areas.
  bool expire(std::int64_t id, Followed& track) {
    if (frame_ - track.last_frame <= track_buffer_) return false;
    for (std::size_t zone = 0; zone < zones_.size(); ++zone) {
      Standing& standing = track.standings[zone];
      if (!is_visiting(standing, zone)) continue;
      standing.counts_as_in = false;
      count(id, track, zone, last_inside(track, standing));
    }
    return true;
  }

  const std::vector<Zone> zones_;
  const int track_buffer_;
  std::map<std::int64_t, Followed> tracks_;
  std::map<int, std::vector<Tally>> tallies_;  // By label, and then by zone.
  // Of the frame at hand.
  std::int64_t frame_ = 0;
  Time time_;
  Size picture_;
  std::vector<Polygon> outlines_;
  std::vector<ZoneEvent> events_;
};

ZoneCounter::ZoneCounter(std::vector<Zone> zones, int track_buffer)
    : state_(std::make_unique<State>(std::move(zones), track_buffer)) {}
ZoneCounter::ZoneCounter(ZoneCounter&& other) noexcept = default;
ZoneCounter& ZoneCounter::operator=(ZoneCounter&& other) noexcept = default;
ZoneCounter::~ZoneCounter() = default;

std::vector<ZoneEvent> ZoneCounter::update(const Result& result, std::optional<double> time) {
  if (result.error) return {};
  if (!time && result.frame && result.frame->rate.numerator > 0) time = result.frame->own_time();
  return state_->update(result, time);
}

const std::vector<Zone>& ZoneCounter::zones() const { return state_->zones(); }

std::vector<ZoneCount> ZoneCounter::counts() const { return state_->counts(); }

}  // namespace tercel
