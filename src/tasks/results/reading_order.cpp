// The order in which a person would read a page's lines: row by row, along the page's own slant and direction.

#include <algorithm>
#include <complex>
#include <numbers>
#include <numeric>

#include "tasks/results/results.h"

namespace tercel {
namespace {

using Vector = std::complex<double>;  // Pixels: x to the right, and y downwards.

constexpr double kPaddlesSameRow = 10;  // Pixels between the tops of two lines.

struct Line {
  Vector center;
  Vector run;  // From its first letter to its last.
  double height = 0;
};

Line outline_of(const Quad& corners, int quarter_turns) {
  const auto at = [&](std::size_t i) { return Vector(corners.at(i).x, corners.at(i).y); };
  Vector run = (at(1) - at(0) + at(2) - at(3)) / 2.0;
  Vector side = (at(3) - at(0) + at(2) - at(1)) / 2.0;
  if (quarter_turns % 2 == 1) std::swap(run, side);
  return {(at(0) + at(1) + at(2) + at(3)) / 4.0, quarter_turns >= 2 ? -run : run, std::abs(side)};
}

/// Whether they are less than half a right angle apart.
bool runs_along(Vector run, Vector axis) { return (run / axis).real() > std::abs((run / axis).imag()); }

/// Down, left or up if most lines run that way, and otherwise right.
Vector main_axis(std::span<const Line> lines) {
  for (const Vector axis : {Vector(0, 1), Vector(-1, 0), Vector(0, -1)}) {
    const auto along = std::ranges::count_if(lines, [&](const Line& line) { return runs_along(line.run, axis); });
    if (2 * along > std::ssize(lines)) return axis;
  }
  return {1, 0};
}

/// The direction that the lines of a page share, with length 1. Signs in a street share none, and get an axis.
Vector direction_of(std::span<const Line> lines) {
  constexpr double kSameSlant = 3 * std::numbers::pi / 180;
  constexpr double kShareOfPage = 0.75;  // Of the text's length.
  const auto agree = [](const Line& a, const Line& b) {
    return std::abs(std::arg(a.run * std::conj(b.run))) < kSameSlant;
  };
  const auto support = [&](const Line& line) {
    double length = 0;
    for (const Line& other : lines) length += agree(line, other) ? std::abs(other.run) : 0;
    return length;
  };
  const Line& typical = *std::ranges::max_element(lines, {}, support);
  double total = 0;
  Vector sum;
  for (const Line& line : lines) {
    total += std::abs(line.run);
    if (agree(typical, line)) sum += line.run * std::norm(line.run);  // A short line's box shows its slant poorly.
  }
  const Vector axis = main_axis(lines);
  return support(typical) >= kShareOfPage * total && runs_along(sum, axis) ? sum / std::abs(sum) : axis;
}

/// Whether a row's ends are level, to within a quarter of a typical line's height and half of PaddleOCR's tolerance.
bool is_level(std::span<const Line> lines, Vector direction) {
  std::vector<double> heights;
  for (const Line& line : lines) heights.push_back(line.height);
  std::ranges::sort(heights);
  const auto [left, right] = std::ranges::minmax(lines, {}, [](const Line& line) { return line.center.real(); });
  const double drop = std::abs(direction.imag()) * (right.center - left.center).real();
  return drop < std::min(heights[heights.size() / 2] / 4, kPaddlesSameRow / 2);
}

/// PaddleOCR's order.
void order_level_page(std::vector<Detection>& lines) {
  const auto start = [](const Detection& line) { return line.corners.value().front(); };
  std::ranges::stable_sort(lines, {}, [&](const Detection& line) { return std::pair(start(line).y, start(line).x); });
  const auto comes_before = [&](const Detection& a, const Detection& b) {
    return std::abs(start(a).y - start(b).y) < kPaddlesSameRow && start(a).x < start(b).x;
  };
  for (std::size_t next = 1; next < lines.size(); ++next) {
    for (std::size_t i = next; i > 0 && comes_before(lines[i], lines[i - 1]); --i) std::swap(lines[i], lines[i - 1]);
  }
}

/// The indices of each row's lines, in order.
std::vector<std::vector<std::size_t>> rows_along(std::span<const Line> lines, Vector direction) {
  constexpr double kSameRow = 0.4;  // Of a line's height.
  const auto along = [&](std::size_t i) { return (lines[i].center / direction).real(); };
  const auto down = [&](std::size_t i) { return (lines[i].center / direction).imag(); };
  std::vector<std::size_t> order(lines.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, down);
  std::vector<std::vector<std::size_t>> rows;
  for (auto row = order.begin(); row != order.end();) {
    const std::size_t first = *row;
    const auto next_row = std::find_if(row + 1, order.end(), [&](std::size_t i) {
      return down(i) - down(first) > kSameRow * std::min(lines[i].height, lines[first].height);
    });
    std::ranges::stable_sort(row, next_row, {}, along);
    rows.emplace_back(row, next_row);
    row = next_row;
  }
  return rows;
}

/// A few signs in a street may share a slant by chance, or by perspective. A page has many lines, or columns.
bool is_page(std::span<const std::vector<std::size_t>> rows, std::size_t lines) {
  constexpr std::size_t kManyLines = 10;
  constexpr int kRowsOfTable = 3;
  const auto has_columns = [](const auto& row) { return row.size() > 1; };
  const bool is_grid = rows.size() == 2 && has_columns(rows[0]) && rows[0].size() == rows[1].size();
  return lines >= kManyLines || is_grid || std::ranges::count_if(rows, has_columns) >= kRowsOfTable;
}

}  // namespace

void put_in_reading_order(std::vector<Detection>& found, std::span<const int> quarter_turns) {
  if (found.size() < 2) return;
  std::vector<Line> lines;
  lines.reserve(found.size());
  for (std::size_t i = 0; i < found.size(); ++i)
    lines.push_back(outline_of(found[i].corners.value(), quarter_turns.empty() ? 0 : quarter_turns[i]));
  const Vector direction = direction_of(lines);
  const std::vector<std::vector<std::size_t>> rows = rows_along(lines, direction);
  const bool is_upright = runs_along(direction, {1, 0});
  if (is_upright && (is_level(lines, direction) || !is_page(rows, lines.size()))) return order_level_page(found);

  std::vector<Detection> ordered;
  ordered.reserve(found.size());
  for (const std::vector<std::size_t>& row : rows) {
    for (const std::size_t i : row) ordered.push_back(std::move(found[i]));
  }
  found = std::move(ordered);
}

}  // namespace tercel
