#pragma once

#include <bitset>
#include <cstddef>
#include <functional>
#include <span>
#include <vector>

#include "evaluation/report.h"

// Pairs one picture's detections, which are best first, with its labels. Both are given by their classes.

namespace tercel {

inline constexpr std::size_t kThresholds = 10;  ///< Of overlap: 0.5, 0.55 and so on.

/// Whether a detection is right, at each threshold.
using Hits = std::bitset<kThresholds>;
using Overlap = std::function<double(std::size_t detection, std::size_t label)>;

struct Pairing {
  std::vector<Hits> hits;           ///< For each detection.
  std::vector<std::size_t> takers;  ///< For each label: its detection at the first threshold, or one past the last.
};

/// Each detection in turn takes the free label of its class that it overlaps most.
Pairing find_hits(std::span<const int> detections, std::span<const int> labels, const Overlap& overlap);

/// Pairs them by overlap alone, and the rest with `background`.
Confusion find_confusion(std::span<const int> detections, std::span<const int> labels, const Overlap& overlap,
                         int background);

}  // namespace tercel
