#include "tracking/assignment.h"

#include <algorithm>
#include <functional>
#include <limits>
#include <queue>
#include <utility>

namespace tercel::tracking {
namespace {

constexpr double kUnreached = std::numeric_limits<double>::infinity();

std::size_t count_of(std::span<const Pair> pairs, std::size_t Pair::* index) {
  return pairs.empty() ? 0 : std::ranges::max(pairs, {}, index).*index + 1;
}

/// Jonker and Volgenant's shortest augmenting paths. Each row has one more column to itself, for staying unmatched.
class Solver {
 public:
  Solver(std::span<const Pair> pairs, double limit)
      : real_columns_(count_of(pairs, &Pair::column)),
        choices_(count_of(pairs, &Pair::row)),
        matches_(choices_.size()),
        columns_(real_columns_ + choices_.size()) {
    for (const Pair& pair : pairs) choices_[pair.row].push_back(pair);
    for (std::size_t row = 0; row < choices_.size(); ++row) choices_[row].push_back({row, real_columns_ + row, limit});
  }

  std::vector<Pair> solve() && {
    for (std::size_t row = 0; row < choices_.size(); ++row) add(row);
    std::vector<Pair> matches;
    for (const Pair* match : matches_) {
      if (match->column < real_columns_) matches.push_back(*match);
    }
    return matches;
  }

 private:
  struct Column {
    const Pair* match = nullptr;
    double price = 0;
    // Of the current search.
    double distance = kUnreached;
    const Pair* way_in = nullptr;
    bool is_settled = false;
  };

  void reach_from(std::size_t row, double distance) {
    for (const Pair& pair : choices_[row]) {
      Column& column = columns_[pair.column];
      const double through_row = distance + pair.cost - column.price;
      if (column.is_settled || through_row >= column.distance) continue;
      if (column.way_in == nullptr) reached_.push_back(&column);
      column.distance = through_row;
      column.way_in = &pair;
      frontier_.emplace(through_row, pair.column);
    }
  }

  const Column& nearest_free_column(std::size_t row) {
    reach_from(row, 0);
    while (true) {
      Column& column = columns_[frontier_.top().second];
      frontier_.pop();
      if (std::exchange(column.is_settled, true)) continue;
      if (column.match == nullptr) return column;
      reach_from(column.match->row, column.distance - column.match->cost + column.price);
    }
  }

  void add(std::size_t row) {
    const Column end = nearest_free_column(row);
    for (const Pair* pair = end.way_in; pair != nullptr;) {
      columns_[pair->column].match = pair;
      const Pair* given_up = std::exchange(matches_[pair->row], pair);
      pair = given_up == nullptr ? nullptr : columns_[given_up->column].way_in;
    }
    for (Column* column : reached_)
      *column = {column->match, column->price + (column->is_settled ? column->distance - end.distance : 0)};
    reached_.clear();
    while (!frontier_.empty()) frontier_.pop();
  }

  using Step = std::pair<double, std::size_t>;

  std::size_t real_columns_;
  std::vector<std::vector<Pair>> choices_;  // By row.
  std::vector<const Pair*> matches_;        // By row.
  std::vector<Column> columns_;
  std::vector<Column*> reached_;
  std::priority_queue<Step, std::vector<Step>, std::greater<>> frontier_;
};

/// For each row or column, the first of its cheapest pairs.
std::vector<const Pair*> cheapest_by(std::span<const Pair> pairs, std::size_t Pair::* index) {
  std::vector<const Pair*> cheapest(count_of(pairs, index));
  for (const Pair& pair : pairs) {
    const Pair*& best = cheapest[pair.*index];
    if (best == nullptr || pair.cost < best->cost) best = &pair;
  }
  return cheapest;
}

}  // namespace

std::vector<Pair> assign_optimally(std::span<const Pair> pairs, double limit) { return Solver(pairs, limit).solve(); }

std::vector<Pair> assign_in_rounds(std::vector<Pair> pairs, double limit, double step) {
  std::vector<Pair> matches;
  std::vector<bool> row_is_taken(count_of(pairs, &Pair::row));
  std::vector<bool> column_is_taken(count_of(pairs, &Pair::column));
  for (; !pairs.empty(); limit -= step) {
    std::erase_if(pairs, [&](const Pair& pair) {
      return pair.cost >= limit || row_is_taken[pair.row] || column_is_taken[pair.column];
    });
    const std::vector<const Pair*> of_column = cheapest_by(pairs, &Pair::column);
    for (const Pair* pair : cheapest_by(pairs, &Pair::row)) {
      if (pair == nullptr || of_column[pair->column] != pair) continue;
      matches.push_back(*pair);
      row_is_taken[pair->row] = column_is_taken[pair->column] = true;
    }
  }
  return matches;
}

}  // namespace tercel::tracking
