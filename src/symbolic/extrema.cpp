// Minima, maxima, and what is built from them.

#include <algorithm>

#include "symbolic/polynomial.h"

namespace tercel {
namespace {

constexpr std::size_t kMostArguments = 16;

/// The operands of both, with those of the same kind opened up, each once, numbers last.
Dims operands(Atom::Kind kind, const Dim& a, const Dim& b) {
  std::map<std::pair<bool, std::string>, Dim> sorted;
  for (const Dim& dim : {a, b}) {
    const Atom* atom = Polynomial::lone_atom(dim);
    for (const Dim& operand : atom != nullptr && atom->kind == kind ? atom->arguments : Dims{dim}) {
      sorted.emplace(std::pair(operand.constant().has_value(), operand.to_string()), operand);
    }
  }
  Dims all;
  for (const auto& [key, operand] : sorted) all.push_back(operand);
  return all;
}

Dim extremum(Atom::Kind kind, const Dim& a, const Dim& b) {
  if (a.is_unknown() || b.is_unknown()) return Dim::unknown();
  const bool is_minimum = kind == Atom::Kind::minimum;
  const auto pick = [&](std::int64_t x, std::int64_t y) { return is_minimum ? std::min(x, y) : std::max(x, y); };
  if (a.constant() && b.constant()) return pick(*a.constant(), *b.constant());
  const auto outdoes = [&](const Dim& x, const Dim& y) { return (is_minimum ? y - x : x - y).bounds().lowest >= 0; };
  if (outdoes(a, b)) return a;
  if (outdoes(b, a)) return b;

  Dims kept;
  for (const Dim& operand : operands(kind, a, b)) {
    if (std::ranges::any_of(kept, [&](const Dim& other) { return outdoes(other, operand); })) continue;
    std::erase_if(kept, [&](const Dim& other) { return outdoes(operand, other); });
    kept.push_back(operand);
  }
  if (kept.size() == 1) return kept.front();
  if (kept.size() > kMostArguments) return Dim::unknown();
  const Interval x = a.bounds();
  const Interval y = b.bounds();
  return Polynomial::make(kind, std::move(kept), {pick(x.lowest, y.lowest), pick(x.highest, y.highest)});
}

}  // namespace

Dim min(const Dim& a, const Dim& b) { return extremum(Atom::Kind::minimum, a, b); }

Dim max(const Dim& a, const Dim& b) { return extremum(Atom::Kind::maximum, a, b); }

Dim broadcast(const Dim& a, const Dim& b) {
  if (a == b || b == 1) return a;
  if (a == 1) return b;
  // A size that cannot be 1 is the result, whatever the other is.
  if (b.constant()) return b;
  if (is_equal(a, 1) == Truth::no) return a;
  if (is_equal(b, 1) == Truth::no) return b;
  if (a.is_unknown() || b.is_unknown()) return Dim::unknown();

  const Interval x = a.bounds();
  const Interval y = b.bounds();
  if (x.lowest >= 1 && y.lowest >= 1) return max(a, b);
  Dims all = operands(Atom::Kind::broadcast, a, b);
  if (all.size() > kMostArguments) return Dim::unknown();
  return Polynomial::make(Atom::Kind::broadcast, std::move(all), {0, std::max(x.highest, y.highest)});
}

Dim when_less(const Dim& a, const Dim& b) {
  const Truth at_least = is_at_least(a, b);
  if (at_least != Truth::unknown) return at_least == Truth::no ? 1 : 0;
  return min(max(b - a, 0), 1);
}

Dim when_equal(const Dim& a, const Dim& b) {
  const Truth equal = is_equal(a, b);
  if (equal != Truth::unknown) return equal == Truth::yes ? 1 : 0;
  return 1 - min(max(a - b, b - a), 1);
}

Dim select(const Dim& condition, const Dim& if_true, const Dim& if_false) {
  if (const std::optional<std::int64_t> known = condition.constant()) return *known != 0 ? if_true : if_false;
  return if_false + condition * (if_true - if_false);
}

}  // namespace tercel
