#include "tasks/nms.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <unordered_map>

namespace tercel {
namespace {

int group_of(const Candidate& candidate, const Selection& selection) {
  return selection.agnostic ? 0 : candidate.label;
}

/// Cells over the candidates, so that boxes which overlap share one. It has none unless many boxes may stay.
class Grid {
 public:
  using Cells = std::array<int, 4>;  ///< Each once, and `kNoCell` for the rest.
  static constexpr int kNoCell = -1;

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
  std::optional<Cells> cells_of(const Box& box) const {
    if (side_ < kLeastSide) return std::nullopt;
    const int left = place(box.x1, bounds_.x1, bounds_.x2);
    const int right = place(box.x2, bounds_.x1, bounds_.x2);
    const int top = place(box.y1, bounds_.y1, bounds_.y2);
    const int bottom = place(box.y2, bounds_.y1, bounds_.y2);
    if (right - left > 1 || bottom - top > 1) return std::nullopt;
    const auto cell = [&](int row, int column) {
      return row <= bottom && column <= right ? row * side_ + column : kNoCell;
    };
    return Cells{cell(top, left), cell(top, left + 1), cell(top + 1, left), cell(top + 1, left + 1)};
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

/// Shapes of one group, by their cells.
template <class Shape>
class Rivals {
 public:
  /// Of those that may overlap a shape with these cells.
  template <class Test>
  bool any_near(const std::optional<Grid::Cells>& cells, const Test& test) const {
    if (std::ranges::any_of(large_, test)) return true;
    if (!cells) return std::ranges::any_of(small_, test);
    return std::ranges::any_of(*cells, [&](int cell) {
      const auto found = small_by_cell_.find(cell);
      return found != small_by_cell_.end() && std::ranges::any_of(found->second, test);
    });
  }

  void add(const std::optional<Grid::Cells>& cells, const Shape& shape) {
    (cells ? small_ : large_).push_back(shape);
    if (!cells) return;
    for (const int cell : *cells) {
      if (cell != Grid::kNoCell) small_by_cell_[cell].push_back(shape);
    }
  }

 private:
  std::vector<Shape> large_;
  std::vector<Shape> small_;
  std::unordered_map<int, std::vector<Shape>> small_by_cell_;
};

}  // namespace

std::vector<Candidate> suppress(const Candidates& sorted, const Selection& selection) {
  std::vector<Candidate> kept;
  const Grid grid(sorted.boxes, selection.max_det);
  std::unordered_map<int, Rivals<FloatBox>> kept_by_group;
  for (const Candidate& candidate : sorted.boxes) {
    const int group = group_of(candidate, selection);
    const FloatBox box = as_ultralytics_rounds(candidate.box, group);
    const auto cells = grid.cells_of(candidate.box.widened());
    Rivals<FloatBox>& rivals = kept_by_group[group];
    if (rivals.any_near(cells, [&](const FloatBox& rival) { return iou(rival, box) > selection.iou; })) continue;
    rivals.add(cells, box);
    kept.push_back(candidate);
    if (kept.size() > selection.max_det) break;
  }
  return kept;
}

std::vector<Candidate> suppress_rotated(const Candidates& sorted, const Selection& selection) {
  std::vector<Candidate> kept;
  const Grid grid(sorted.boxes, selection.max_det);
  std::unordered_map<int, Rivals<Gaussian>> seen_by_group;
  for (const Candidate& candidate : sorted.boxes) {
    const Gaussian box(rotated_box(candidate, sorted.extras));
    const auto cells = grid.cells_of(reach_of(box, selection.iou));
    Rivals<Gaussian>& rivals = seen_by_group[group_of(candidate, selection)];
    if (!rivals.any_near(cells, [&](const Gaussian& rival) { return prob_iou(rival, box) > selection.iou; }))
      kept.push_back(candidate);
    rivals.add(cells, box);
    if (kept.size() > selection.max_det) break;
  }
  return kept;
}

}  // namespace tercel
