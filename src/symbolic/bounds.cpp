// Bounds, and the comparisons that follow from them.

#include <algorithm>

#include "symbolic/polynomial.h"

namespace tercel {
namespace {

constexpr std::int64_t kNone = -Interval::kInfinity;

/// Finds a lower bound. Ranges alone forget that x and x//7 move together, so this replaces the outermost atom by an
/// expression that bounds it, lets the terms cancel, and goes on inwards.
class LowerBound {
 public:
  std::int64_t of(const Dim& dim) {
    const std::int64_t rough = Polynomial::rough_bounds(dim).lowest;
    const Terms terms = Polynomial::terms(dim);
    const AtomPtr atom = outermost(terms);
    if (!atom || steps_left_-- <= 0) return rough;

    // dim = slope * atom + rest
    Terms with;
    Terms without;
    for (Term term : terms) {
      const auto powers = std::erase_if(term.factors, [&](const AtomPtr& factor) { return same_atom(factor, atom); });
      if (powers > 1) return rough;
      (powers == 1 ? with : without).push_back(std::move(term));
    }
    const Dim slope = Polynomial::from(std::move(with));
    const Dim rest = Polynomial::from(std::move(without));
    const Interval sign = Polynomial::rough_bounds(slope);
    if (rest.constant() && slope.constant()) return rough;  // The atom's own range has all there is to know.
    if (sign.lowest < 0 && sign.highest > 0) return rough;

    const bool rising = sign.lowest >= 0;
    const std::int64_t end = rising ? atom->range.lowest : atom->range.highest;
    const std::int64_t inside = through(*atom, slope, rest, rising);
    return std::max({rough, inside, Interval::is_finite(end) ? of(slope * end + rest) : kNone});
  }

 private:
  /// Of equally deep ones, one that splits into cases: the others can then choose their best bound in each.
  static AtomPtr outermost(const Terms& terms) {
    AtomPtr found;
    std::pair<int, bool> best;
    for (const Term& term : terms) {
      for (const AtomPtr& factor : term.factors) {
        const bool splits = factor->kind == (term.coefficient > 0 ? Atom::Kind::minimum : Atom::Kind::maximum);
        const std::pair rank(factor->depth, splits);
        if (factor->arguments.empty() || (found && rank <= best)) continue;
        found = factor;
        best = rank;
      }
    }
    return found;
  }

  std::int64_t through(const Atom& atom, const Dim& slope, const Dim& rest, bool rising) {
    if (atom.kind == Atom::Kind::symbol) return rising ? kNone : of(slope * atom.arguments[0] + rest);
    if (atom.kind == Atom::Kind::quotient) {
      const std::optional<std::int64_t> by = atom.arguments[1].constant();
      if (!by) return kNone;
      // n - (k - 1) <= k * (n//k) <= n
      const std::int64_t scaled = of(slope * (atom.arguments[0] - (rising ? *by - 1 : 0)) + rest * *by);
      return scaled == kNone ? kNone : -floor_quotient(-scaled, *by);
    }
    // The atom equals one of its arguments. If each of them bounds it on the side that matters, the best one counts.
    const bool each_bounds = atom.kind == (rising ? Atom::Kind::maximum : Atom::Kind::minimum);
    if (atom.kind == Atom::Kind::broadcast) return kNone;
    std::int64_t bound = each_bounds ? kNone : Interval::kInfinity;
    for (const Dim& argument : atom.arguments) {
      const std::int64_t one = of(slope * argument + rest);
      bound = each_bounds ? std::max(bound, one) : std::min(bound, one);
    }
    return bound;
  }

  int steps_left_ = 24;
};

}  // namespace

Interval Dim::bounds() const {
  if (!terms_ || Polynomial::lone_atom(*this) != nullptr) return Polynomial::rough_bounds(*this);
  return {LowerBound().of(*this), -LowerBound().of(-*this)};
}

Truth is_at_least(const Dim& a, const Dim& b) {
  if (a.constant() && b.constant()) return *a.constant() >= *b.constant() ? Truth::yes : Truth::no;
  if (LowerBound().of(a - b) >= 0) return Truth::yes;
  return LowerBound().of(b - a) > 0 ? Truth::no : Truth::unknown;
}

Truth is_equal(const Dim& a, const Dim& b) {
  if (a == b) return Truth::yes;
  const Dim difference = a - b;
  if (difference.is_unknown()) return Truth::unknown;
  if (difference.constant()) return Truth::no;

  // 2*x is never 1.
  const Term last = Polynomial::terms(difference).back();
  const std::int64_t offset = last.factors.empty() ? last.coefficient : 0;
  if (offset % (difference - offset).divisor() != 0) return Truth::no;

  const Interval range = difference.bounds();
  if (range.lowest > 0 || range.highest < 0) return Truth::no;
  return range == Interval{0, 0} ? Truth::yes : Truth::unknown;
}

}  // namespace tercel
