#pragma once

#include <cmath>
#include <cstdint>

#include "cuda/kernels/team.h"
#include "tasks/layouts/layouts.h"
#include "tasks/nms.h"

// From a raw head, [4 + classes + extras, anchors], to the few of its columns that a result needs. Each kernel leaves
// its count on the GPU for the next, so the host waits only once.

namespace tercel::cuda {

struct Widen {
  static constexpr const char* kName = "tercel_widen";

  const std::uint16_t* halves;
  std::uint32_t count;
  float* floats;

  template <class Team>
  TERCEL_KERNEL void operator()(const Team& team) const {
    for (std::uint32_t i = team.first; i < count; i += team.step) floats[i] = team.widen(halves[i]);
  }
};

struct Found {
  FloatBox box;  ///< As NMS compares it.
  float score;
  int group;
  std::uint32_t anchor;
  bool is_suppressed;
};

/// Anchors, and how many there are.
struct FoundList {
  Found* items;
  std::uint32_t* count;
};

/// Lists the anchors that score above `conf`, in any order. The count must be 0 at the start.
struct Scan {
  static constexpr const char* kName = "tercel_scan";

  const float* head;
  std::uint32_t anchors;
  int classes;
  float conf;
  bool is_for_nms;  ///< Only then do the next three count, and are boxes that are not finite left out.
  bool has_corners;
  bool agnostic;
  const std::uint8_t* is_wanted;  ///< By label, or null for all.
  FoundList found;

  template <class Team>
  TERCEL_KERNEL void operator()(const Team& team) const {
    const std::size_t row = anchors;
    for (std::uint32_t anchor = team.first; anchor < anchors; anchor += team.step) {
      const float* at = head + anchor;
      const BestClass best = best_class(at + 4 * row, classes, row);
      if (!(best.score > conf)) continue;
      const FloatBox box = has_corners ? FloatBox{at[0], at[row], at[2 * row], at[3 * row]}
                                       : FloatBox::from_center(at[0], at[row], at[2 * row], at[3 * row]);
      if (is_for_nms && (!std::isfinite(box.area()) || (is_wanted != nullptr && is_wanted[best.label] == 0))) continue;
      const int group = agnostic ? 0 : best.label;
      found.items[team.claim(found.count)] = {as_ultralytics_rounds(box, group), best.score, group, anchor, false};
    }
  }
};

/// Sorts them by counting those that come before each: by score if asked, and then by anchor.
struct Rank {
  static constexpr const char* kName = "tercel_rank";

  FoundList found;
  bool by_score;
  Found* sorted;

  template <class Team>
  TERCEL_KERNEL void operator()(const Team& team) const {
    const std::uint32_t count = *found.count;
    for (std::uint32_t i = team.first; i < count; i += team.step) {
      const Found own = found.items[i];
      std::uint32_t place = 0;
      for (std::uint32_t k = 0; k < count; ++k) {
        const Found& other = found.items[k];
        const bool differ = by_score && other.score != own.score;
        const bool goes_first = differ ? other.score > own.score : other.anchor < own.anchor;
        place += goes_first ? 1 : 0;
      }
      sorted[place] = own;
    }
  }
};

/// Greedy NMS, for a team of one block: each box that stays is held against all that follow it at once.
struct Suppress {
  static constexpr const char* kName = "tercel_suppress";

  FoundList sorted;
  float threshold;
  std::uint32_t most;  ///< That stay.
  FoundList kept;

  template <class Team>
  TERCEL_KERNEL void operator()(const Team& team) const {
    const std::uint32_t count = std::min(*sorted.count, static_cast<std::uint32_t>(kMostCandidates));
    std::uint32_t stayed = 0;
    for (std::uint32_t i = 0; i < count && stayed < most; ++i) {
      if (sorted.items[i].is_suppressed) continue;
      const Found best = sorted.items[i];
      if (team.first == 0) kept.items[stayed] = best;
      ++stayed;
      for (std::uint32_t k = i + 1 + team.first; k < count; k += team.step) {
        Found& other = sorted.items[k];
        if (other.group == best.group && iou(best.box, other.box) > threshold) other.is_suppressed = true;
      }
      team.meet();
    }
    if (team.first == 0) *kept.count = stayed;
  }
};

/// Copies the chosen columns, as [rows, count], and their count.
struct Gather {
  static constexpr const char* kName = "tercel_gather";

  const float* head;
  std::uint32_t rows;
  std::uint32_t anchors;
  FoundList chosen;
  float* columns;
  std::uint32_t* count;

  template <class Team>
  TERCEL_KERNEL void operator()(const Team& team) const {
    const std::uint32_t width = *chosen.count;
    if (team.first == 0) *count = width;
    for (std::uint32_t i = team.first; i < rows * width; i += team.step) {
      columns[i] = head[i / width * anchors + chosen.items[i % width].anchor];
    }
  }
};

}  // namespace tercel::cuda
