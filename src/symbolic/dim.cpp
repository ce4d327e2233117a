// Polynomial arithmetic, and evaluation.

#include <algorithm>
#include <numeric>

#include "symbolic/polynomial.h"

namespace tercel {
namespace {

// Past these, an expression is of no use to a reader, and arithmetic on it could take any time.
constexpr std::size_t kMostTerms = 64;
constexpr std::size_t kMostFactors = 16;
constexpr std::size_t kLongestText = 16000;

std::strong_ordering compare_atoms(const AtomPtr& a, const AtomPtr& b) {
  return a == b ? std::strong_ordering::equal : std::tie(a->kind, a->text) <=> std::tie(b->kind, b->text);
}

/// Multiplying both terms by a third keeps this order, which long division relies on.
std::strong_ordering compare_factors(const Term& a, const Term& b) {
  if (a.factors.size() != b.factors.size()) return b.factors.size() <=> a.factors.size();
  return std::lexicographical_compare_three_way(a.factors.begin(), a.factors.end(), b.factors.begin(), b.factors.end(),
                                                compare_atoms);
}

int depth_over(const Dims& arguments) {
  int depth = 0;
  for (const Dim& argument : arguments) {
    for (const Term& term : Polynomial::terms(argument)) {
      for (const AtomPtr& factor : term.factors) depth = std::max(depth, factor->depth + 1);
    }
  }
  return depth;
}

Dim from_atom(Atom atom) {
  if (atom.range.lowest == atom.range.highest) return atom.range.lowest;
  atom.depth = depth_over(atom.arguments);
  return Polynomial::from({{1, {std::make_shared<const Atom>(std::move(atom))}}});
}

std::optional<std::int64_t> evaluate_atom(const Atom& atom, const SymbolValues& values) {
  if (atom.kind == Atom::Kind::symbol) {
    const auto found = values.find(atom.text);
    return found == values.end() ? std::nullopt : std::optional(found->second);
  }
  std::vector<std::int64_t> arguments;
  for (const Dim& argument : atom.arguments) {
    const std::optional<std::int64_t> value = argument.evaluate(values);
    if (!value) return std::nullopt;
    arguments.push_back(*value);
  }
  const auto [least, most] = std::ranges::minmax(arguments);
  switch (atom.kind) {
    case Atom::Kind::quotient: return floor_div(arguments[0], arguments[1]).constant();
    case Atom::Kind::minimum: return least;
    case Atom::Kind::maximum: return most;
    default: return least == 0 ? 0 : most;
  }
}

}  // namespace

Terms Polynomial::terms(const Dim& dim) {
  if (dim.terms_) return *dim.terms_;
  return dim.value_ == 0 ? Terms{} : Terms{{dim.value_, {}}};
}

Dim Polynomial::from(Terms terms) {
  std::ranges::sort(terms, [](const Term& a, const Term& b) { return std::is_lt(compare_factors(a, b)); });
  Terms merged;
  for (Term& term : terms) {
    if (merged.empty() || std::is_neq(compare_factors(merged.back(), term))) {
      merged.push_back(std::move(term));
    } else if (__builtin_add_overflow(merged.back().coefficient, term.coefficient, &merged.back().coefficient)) {
      return Dim::unknown();
    }
  }
  std::erase_if(merged, [](const Term& term) { return term.coefficient == 0; });
  if (merged.empty()) return 0;
  if (merged.front().factors.empty()) return merged.front().coefficient;

  std::size_t length = 0;
  for (const Term& term : merged) {
    if (!Interval::is_finite(term.coefficient)) return Dim::unknown();  // So that each can be negated.
    for (const AtomPtr& factor : term.factors) length += factor->text.size();
  }
  if (merged.size() > kMostTerms || merged.front().factors.size() > kMostFactors || length > kLongestText) {
    return Dim::unknown();
  }
  Dim dim;
  dim.terms_ = std::make_shared<const Terms>(std::move(merged));
  return dim;
}

const Atom* Polynomial::lone_atom(const Dim& dim) {
  if (!dim.terms_ || dim.terms_->size() != 1) return nullptr;
  const Term& term = dim.terms_->front();
  return term.coefficient == 1 && term.factors.size() == 1 ? term.factors.front().get() : nullptr;
}

Dim Polynomial::make(Atom::Kind kind, Dims arguments, Interval range) {
  if (std::ranges::any_of(arguments, &Dim::is_unknown)) return Dim::unknown();
  std::string text = atom_text(kind, arguments);
  return from_atom({kind, std::move(text), std::move(arguments), range});
}

Interval Polynomial::rough_bounds(const Dim& dim) {
  if (dim.unknown_) return {};
  if (!dim.terms_) {
    return {std::clamp(dim.value_, -Interval::kInfinity, Interval::kInfinity - 1),
            std::max(dim.value_, 1 - Interval::kInfinity)};
  }
  Interval sum{0, 0};
  for (const Term& term : *dim.terms_) {
    Interval range{term.coefficient, term.coefficient};
    for (const AtomPtr& factor : term.factors) range = range * factor->range;
    sum = sum + range;
  }
  return sum;
}

Dim Dim::unknown() {
  Dim dim;
  dim.unknown_ = true;
  return dim;
}

Dim Dim::symbol(std::string name, Interval range, const Dim& at_most) {
  range.highest = std::max(std::min(range.highest, at_most.bounds().highest), range.lowest);
  // A long chain of bounds would add little, and cost a deep recursion.
  constexpr int kDeepest = 8;
  const bool keeps_bound = at_most.terms_ && depth_over({at_most}) <= kDeepest;
  return from_atom({Atom::Kind::symbol, std::move(name), keeps_bound ? Dims{at_most} : Dims{}, range});
}

std::optional<std::int64_t> Dim::constant() const { return terms_ || unknown_ ? std::nullopt : std::optional(value_); }

std::optional<std::string> Dim::name() const {
  const Atom* atom = Polynomial::lone_atom(*this);
  return atom != nullptr && atom->kind == Atom::Kind::symbol ? std::optional(atom->text) : std::nullopt;
}

std::set<std::string> Dim::symbols() const {
  std::set<std::string> names;
  for (const Term& term : Polynomial::terms(*this)) {
    for (const AtomPtr& factor : term.factors) {
      if (factor->kind == Atom::Kind::symbol) {
        names.insert(factor->text);
        continue;
      }
      for (const Dim& argument : factor->arguments) names.merge(argument.symbols());
    }
  }
  return names;
}

std::int64_t Dim::divisor() const {
  if (unknown_ || !Interval::is_finite(value_)) return 1;
  std::int64_t common = 0;
  for (const Term& term : Polynomial::terms(*this)) common = std::gcd(common, term.coefficient);
  return common;
}

std::optional<std::int64_t> Dim::evaluate(const SymbolValues& values) const {
  if (!terms_) return constant();
  Dim sum = 0;
  for (const Term& term : *terms_) {
    Dim value = term.coefficient;
    for (const AtomPtr& factor : term.factors) {
      const std::optional<std::int64_t> atom = evaluate_atom(*factor, values);
      if (!atom) return std::nullopt;
      value = value * *atom;
    }
    sum = sum + value;
  }
  return sum.constant();
}

bool operator==(const Dim& a, const Dim& b) {
  if (a.unknown_ || b.unknown_) return false;
  if (!a.terms_ || !b.terms_ || a.terms_ == b.terms_) return a.terms_ == b.terms_ && a.value_ == b.value_;
  return std::ranges::equal(*a.terms_, *b.terms_, [](const Term& x, const Term& y) {
    return x.coefficient == y.coefficient && std::ranges::equal(x.factors, y.factors, same_atom);
  });
}

Dim operator+(const Dim& a, const Dim& b) {
  if (a.unknown_ || b.unknown_) return Dim::unknown();
  if (std::int64_t sum = 0; !a.terms_ && !b.terms_)
    return __builtin_add_overflow(a.value_, b.value_, &sum) ? Dim::unknown() : sum;
  if (b == 0) return a;
  Terms terms = Polynomial::terms(a);
  std::ranges::move(Polynomial::terms(b), std::back_inserter(terms));
  return Polynomial::from(std::move(terms));
}

Dim operator*(const Dim& a, const Dim& b) {
  if (a == 0 || b == 0) return 0;
  if (a.unknown_ || b.unknown_) return Dim::unknown();
  if (std::int64_t result = 0; !a.terms_ && !b.terms_) {
    return __builtin_mul_overflow(a.value_, b.value_, &result) ? Dim::unknown() : result;
  }
  if (a == 1 || b == 1) return a == 1 ? b : a;
  const Terms right = Polynomial::terms(b);
  Terms terms;
  for (const Term& x : Polynomial::terms(a)) {
    for (const Term& y : right) {
      Term& term = terms.emplace_back();
      if (__builtin_mul_overflow(x.coefficient, y.coefficient, &term.coefficient)) return Dim::unknown();
      std::ranges::merge(x.factors, y.factors, std::back_inserter(term.factors),
                         [](const AtomPtr& p, const AtomPtr& q) { return std::is_lt(compare_atoms(p, q)); });
    }
  }
  return Polynomial::from(std::move(terms));
}

Dim product(std::span<const Dim> factors) {
  return std::accumulate(factors.begin(), factors.end(), Dim(1), std::multiplies());
}

}  // namespace tercel
