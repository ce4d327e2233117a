#include "tasks/nms.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <span>
#include <unordered_map>

namespace tercel {
namespace {

int group_of(const Candidate& candidate, const Selection& selection) {
  return selection.agnostic ? 0 : candidate.label;
}

/// Cells over the candidates, so that boxes which overlap share one. It has none unless many boxes may stay.
class Grid {
 public:
  using Cells = std::array<int, 4>;  ///< At a box's corners, so some may be the same.

  Grid(const std::vector<Candidate>& candidates, std::size_t most_kept) {
    constexpr double kBoxesInACell = 100;
    side_ = static_cast<int>(std::sqrt(static_cast<double>(std::min(candidates.size(), most_kept)) / kBoxesInACell));
    if (side_ < kLeastSide) return;
    bounds_ = candidates.front().box;
    for (const Candidate& candidate : candidates) {
      bounds_ = {std::min(bounds_.x1, candidate.box.x1), std::min(bounds_.y1, candidate.box.y1),
                 std::max(bounds_.x2, candidate.box.x2), std::max(bounds_.y2, candidate.box.y2)};
    }
  }

  /// Nothing for a box that spans more than two each way.
  std::optional<Cells> cells_of(const FloatBox& box) const {
    if (side_ < kLeastSide) return std::nullopt;
    const int left = place(box.x1, bounds_.x1, bounds_.x2);
    const int right = place(box.x2, bounds_.x1, bounds_.x2);
    const int top = place(box.y1, bounds_.y1, bounds_.y2);
    const int bottom = place(box.y2, bounds_.y1, bounds_.y2);
    if (right - left > 1 || bottom - top > 1) return std::nullopt;
    return Cells{top * side_ + left, top * side_ + right, bottom * side_ + left, bottom * side_ + right};
  }

 private:
  static constexpr int kLeastSide = 3;  // With fewer, a box in the middle is in every cell.

  int place(double at, double start, double end) const {
    const double share = (at - start) / (end - start);
    return share > 0 ? static_cast<int>(std::min(share * side_, side_ - 1.0)) : 0;  // Also for NaN.
  }

  int side_;
  FloatBox bounds_;
};

/// The boxes of one group that stayed.
class Survivors {
 public:
  /// Adds the box, unless it overlaps one of them by more than `most`.
  bool admit(const FloatBox& box, const std::optional<Grid::Cells>& cells, float most) {
    const auto beats_it = [&](const std::vector<FloatBox>& rivals) {
      return std::ranges::any_of(rivals, [&](const FloatBox& rival) { return iou(rival, box) > most; });
    };
    if (!cells) {
      if (beats_it(large_) || beats_it(small_)) return false;
      large_.push_back(box);
      return true;
    }
    Grid::Cells places = *cells;
    std::ranges::sort(places);
    const std::span distinct(places.begin(), std::ranges::unique(places).begin());
    if (beats_it(large_) || std::ranges::any_of(distinct, [&](int cell) { return beats_it(small_by_cell_[cell]); }))
      return false;
    small_.push_back(box);
    for (const int cell : distinct) small_by_cell_[cell].push_back(box);
    return true;
  }

 private:
  std::vector<FloatBox> large_;
  std::vector<FloatBox> small_;
  std::unordered_map<int, std::vector<FloatBox>> small_by_cell_;
};

}  // namespace

std::vector<Candidate> suppress(const Candidates& sorted, const Selection& selection) {
  std::vector<Candidate> kept;
  const Grid grid(sorted.boxes, selection.max_det);
  std::unordered_map<int, Survivors> by_group;
  for (const Candidate& candidate : sorted.boxes) {
    const int group = group_of(candidate, selection);
    const FloatBox box = as_ultralytics_rounds(candidate.box, group);
    if (!by_group[group].admit(box, grid.cells_of(candidate.box), selection.iou)) continue;
    kept.push_back(candidate);
    if (kept.size() > selection.max_det) break;
  }
  return kept;
}

std::vector<Candidate> suppress_rotated(const Candidates& sorted, const Selection& selection) {
  std::vector<Candidate> kept;
  std::unordered_map<int, std::vector<Gaussian>> seen_by_group;
  for (const Candidate& candidate : sorted.boxes) {
    const Gaussian box(rotated_box(candidate, sorted.extras));
    std::vector<Gaussian>& rivals = seen_by_group[group_of(candidate, selection)];
    if (std::ranges::none_of(rivals, [&](const Gaussian& rival) { return prob_iou(rival, box) > selection.iou; })) {
      kept.push_back(candidate);
    }
    rivals.push_back(box);
    if (kept.size() > selection.max_det) break;
  }
  return kept;
}

}  // namespace tercel
