#include "tracking/options.h"

#include <array>
#include <limits>

#include "base/error.h"
#include "base/log.h"
#include "base/text.h"
#include "tracking/tracks.h"

namespace tercel {
namespace {

constexpr int kAnyCount = std::numeric_limits<int>::max();

constexpr Words kAppearanceKeys{"appearance_thresh", "iou_weight", "model", "proximity_thresh", "reid_weight"};

/// In the order of TrackerType.
constexpr auto kTypeNames = std::to_array<std::string_view>({"tracktrack", "bytetrack", "botsort"});

TrackerType parse_type(std::string_view name) {
  const auto* found = std::ranges::find(kTypeNames, name);
  if (found == kTypeNames.end())
    fail(ErrorKind::argument, "Tercel has tracktrack, bytetrack and botsort, and no tracker '{}'", name);
  return static_cast<TrackerType>(found - kTypeNames.begin());
}

bool read_camera_motion(const Value& value) {
  const std::string method = value.is_none() ? "none" : lowercase(value.text());
  if (is_one_of(method, {"orb", "sift", "ecc"})) {
    warn("gmc_method: the camera's motion is found by sparseOptFlow, in place of {}", method);
  } else if (!is_one_of(method, {"none", "sparseoptflow"})) {
    fail(ErrorKind::argument, "expected sparseOptFlow or none, but found '{}'", value.text());
  }
  return method != "none";
}

}  // namespace

TrackerOptions with_keys(TrackerOptions options, const Value& keys) {
  const auto read = [&](const std::string& key, const Value& value) {
    const auto fraction = [&] { return static_cast<float>(value.number(0, 1)); };
    // clang-format off
    if (key == "gmc_method") options.camera_motion = read_camera_motion(value);
    else if (value.is_none() || is_one_of(key, kAppearanceKeys)) return;
    else if (key == "tracker_type") options.type = parse_type(value.text());
    else if (key == "track_high_thresh") options.track_high_thresh = fraction();
    else if (key == "track_low_thresh") options.track_low_thresh = fraction();
    else if (key == "new_track_thresh") options.new_track_thresh = fraction();
    else if (key == "match_thresh") options.match_thresh = fraction();
    else if (key == "track_buffer") options.track_buffer = value.integer(0, kAnyCount);
    else if (key == "fuse_score") options.fuse_score = value.boolean();
    else if (key == "conf_weight") options.conf_weight = fraction();
    else if (key == "angle_weight") options.angle_weight = fraction();
    else if (key == "penalty_p") options.penalty_p = fraction();
    else if (key == "penalty_q") options.penalty_q = fraction();
    else if (key == "reduce_step") options.reduce_step = fraction();
    else if (key == "lost_match_thr") options.lost_match_thr = fraction();
    else if (key == "tai_thr") options.tai_thr = fraction();
    else if (key == "min_track_len") options.min_track_len = value.integer(0, kAnyCount);
    else if (key != "with_reid") warn("'{}' is not a key of a tracker, and has no effect", key);
    else if (value.boolean()) warn("with_reid has no effect: Tercel tracks by position alone");
    // clang-format on
  };
  for (std::size_t i = 0; i < keys.keys().size(); ++i)
    concerning(keys.keys()[i], ErrorKind::argument, [&] { read(keys.keys()[i], keys.items()[i]); });
  return options;
}

TrackerOptions TrackerOptions::load(const fs::path& yaml) {
  const bool is_name = !yaml.has_parent_path() && !fs::is_regular_file(yaml);
  return concerning(yaml.string(), ErrorKind::argument, [&] {
    const bool is_ultralytics =
        is_one_of(yaml.stem().string(), {"tracktrack", "bytetrack", "botsort", "ocsort", "deepocsort", "fasttrack"});
    if (is_name && (is_ultralytics || !yaml.has_extension())) return TrackerOptions{parse_type(yaml.stem().string())};
    const Value keys = read_yaml_map(yaml, ErrorKind::argument);
    if (keys.find("tracker_type") == nullptr) fail(ErrorKind::argument, "it has no 'tracker_type'");
    return with_keys({}, keys);
  });
}

tracking::Rules::Rules(const TrackerOptions& options) : TrackerOptions(options) {
  const bool is_tracktrack = type == TrackerType::tracktrack;
  high = in_range("track_high_thresh", track_high_thresh.value_or(is_tracktrack ? 0.6F : 0.25F), {0.0F, 1.0F});
  low = in_range("track_low_thresh", track_low_thresh.value_or(is_tracktrack ? 0.25F : 0.1F), {0.0F, 1.0F});
  to_start = in_range("new_track_thresh", new_track_thresh.value_or(is_tracktrack ? 0.7F : 0.25F), {0.0F, 1.0F});
  to_match = in_range("match_thresh", match_thresh.value_or(is_tracktrack ? 0.7F : 0.8F), {0.0F, 1.0F});
  in_range("track_buffer", track_buffer, {0, kAnyCount});
  in_range("reduce_step", reduce_step, {0.0F, 1.0F});
}

}  // namespace tercel
