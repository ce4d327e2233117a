#include "evaluation/matching.h"

#include <algorithm>

namespace tercel {
namespace {

// In float32, as Ultralytics compares them: an overlap of small masks is often exactly a threshold.
float threshold(std::size_t index) { return static_cast<float>(0.5 + 0.05 * static_cast<double>(index)); }

}  // namespace

Pairing find_hits(std::span<const int> detections, std::span<const int> labels, const Overlap& overlap) {
  std::vector<Hits> hits(detections.size());
  std::vector<std::size_t> takers(labels.size(), detections.size());
  std::vector<Hits> taken(labels.size());
  std::vector<std::pair<float, std::size_t>> near;
  for (std::size_t d = 0; d < detections.size(); ++d) {
    near.clear();
    for (std::size_t l = 0; l < labels.size(); ++l) {
      const auto value = static_cast<float>(labels[l] == detections[d] ? overlap(d, l) : 0);
      if (value >= threshold(0)) near.emplace_back(value, l);
    }
    std::ranges::stable_sort(near, std::greater{}, [](const auto& pair) { return pair.first; });
    for (const auto& [value, l] : near) {
      for (std::size_t t = 0; t < kThresholds && value >= threshold(t); ++t) {
        if (hits[d][t] || taken[l][t]) continue;
        hits[d][t] = taken[l][t] = true;
        if (t == 0) takers[l] = d;
      }
    }
  }
  return {std::move(hits), std::move(takers)};
}

Confusion find_confusion(std::span<const int> detections, std::span<const int> labels, const Overlap& overlap,
                         int background) {
  constexpr double kConfusionOverlap = 0.45;
  // Each detection chooses its nearest label, and each label the nearest of those that chose it.
  std::vector<std::pair<double, std::size_t>> chosen_by(labels.size(), {0, detections.size()});
  for (std::size_t d = 0; d < detections.size(); ++d) {
    std::pair nearest(kConfusionOverlap, labels.size());
    for (std::size_t l = 0; l < labels.size(); ++l) {
      if (const double value = overlap(d, l); value > nearest.first) nearest = {value, l};
    }
    const auto [value, l] = nearest;
    if (l < labels.size() && value > chosen_by[l].first) chosen_by[l] = {value, d};
  }

  Confusion confusion;
  std::vector<bool> is_paired(detections.size() + 1);
  for (std::size_t l = 0; l < labels.size(); ++l) {
    const std::size_t d = chosen_by[l].second;
    is_paired[d] = true;
    ++confusion[{d < detections.size() ? detections[d] : background, labels[l]}];
  }
  for (std::size_t d = 0; d < detections.size(); ++d) {
    if (!is_paired[d]) ++confusion[{detections[d], background}];
  }
  return confusion;
}

}  // namespace tercel
