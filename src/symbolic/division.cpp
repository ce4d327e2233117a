// Floor division. A remainder is x - d*(x//d), so it needs no rules of its own.

#include <algorithm>
#include <numeric>

#include "symbolic/polynomial.h"

namespace tercel {
namespace {

Interval divided(Interval range, std::int64_t by) {
  const auto end = [&](std::int64_t value) { return Interval::is_finite(value) ? floor_quotient(value, by) : value; };
  return {end(range.lowest), end(range.highest)};
}

/// (m//j + rest)//k = (m + j*rest)//(j*k), which folds a chain of strides into one division.
std::optional<Dim> merge_nested(const Terms& terms, std::int64_t by) {
  for (const Term& term : terms) {
    if (term.factors.size() != 1 || std::abs(term.coefficient) != 1) continue;
    const Atom& inner = *term.factors.front();
    if (inner.kind != Atom::Kind::quotient || !inner.arguments[1].constant()) continue;
    const Dim& j = inner.arguments[1];
    const Dim m = term.coefficient > 0 ? inner.arguments[0] : j - 1 - inner.arguments[0];
    return floor_div(m + j * (Polynomial::from(terms) - Polynomial::from({term})), j * by);
  }
  return std::nullopt;
}

/// In the canonical quotient, every coefficient is smaller than the divisor and shares no factor with it, the first
/// is positive, the constant is not negative, and no quotient stands alone inside.
Dim divide_by_positive(const Dim& numerator, std::int64_t by) {
  Terms whole;
  Terms rest;
  std::int64_t common = by;
  for (const Term& term : Polynomial::terms(numerator)) {
    const bool is_constant = term.factors.empty();
    const std::int64_t times = is_constant ? floor_quotient(term.coefficient, by) : term.coefficient / by;
    const std::int64_t left = term.coefficient % by + (is_constant && term.coefficient % by < 0 ? by : 0);
    whole.push_back({times, term.factors});
    if (left != 0) rest.push_back({left, term.factors});
    if (!is_constant) common = std::gcd(common, left);
  }
  Dim outside = Polynomial::from(std::move(whole));
  if (common == by) return outside;
  if (common > 1) {
    for (Term& term : rest) term.coefficient /= common;
    return outside + floor_div(Polynomial::from(std::move(rest)), by / common);
  }
  if (const std::optional<Dim> merged = merge_nested(rest, by)) return outside + *merged;
  const Dim inside = Polynomial::from(rest);
  if (rest.front().coefficient < 0) return outside - floor_div(by - 1 - inside, by);
  return outside + Polynomial::make(Atom::Kind::quotient, {inside, by}, divided(inside.bounds(), by));
}

/// Nothing unless `by` divides `term` as a monomial.
std::optional<Term> divide_term(Term term, const Term& by) {
  if (!Interval::is_finite(term.coefficient) || term.coefficient % by.coefficient != 0) return std::nullopt;
  term.coefficient /= by.coefficient;
  for (const AtomPtr& factor : by.factors) {
    const auto found = std::ranges::find_if(term.factors, [&](const AtomPtr& each) { return same_atom(each, factor); });
    if (found == term.factors.end()) return std::nullopt;
    term.factors.erase(found);
  }
  return term;
}

/// Long division. Nothing if it leaves a remainder.
std::optional<Dim> divide_exactly(Dim rest, const Dim& by) {
  constexpr int kMostSteps = 64;
  const Term leading = Polynomial::terms(by).front();
  Dim quotient = 0;
  for (int step = 0; step < kMostSteps && rest != 0 && !rest.is_unknown(); ++step) {
    const std::optional<Term> term = divide_term(Polynomial::terms(rest).front(), leading);
    if (!term) return std::nullopt;
    const Dim part = Polynomial::from({*term});
    quotient = quotient + part;
    rest = rest - part * by;
  }
  return rest == 0 ? std::optional(quotient) : std::nullopt;
}

Dim divide_by_expression(const Dim& numerator, const Dim& by) {
  if (const std::optional<Dim> exact = divide_exactly(numerator, by)) return *exact;

  // A factor of the divisor is not zero wherever the quotient has a value, so one that both share can go.
  Dims shared{std::gcd(numerator.divisor(), by.divisor())};
  const Term last = Polynomial::terms(by).back();
  for (const AtomPtr& factor : last.factors) shared.push_back(Polynomial::from({{1, {factor}}}));
  for (const Dim& factor : shared) {
    const std::optional<Dim> top = factor == 1 ? std::nullopt : divide_exactly(numerator, factor);
    const std::optional<Dim> bottom = top ? divide_exactly(by, factor) : std::nullopt;
    if (bottom) return floor_div(*top, *bottom);
  }

  const Interval top = numerator.bounds();
  const Interval bottom = by.bounds();
  const bool positive = top.lowest >= 0 && bottom.lowest >= 0;
  if (positive && is_at_least(numerator, by) == Truth::no) return 0;
  const Interval range =
      positive ? Interval{0, divided(top, std::max<std::int64_t>(bottom.lowest, 1)).highest} : Interval{};
  return Polynomial::make(Atom::Kind::quotient, {numerator, by}, range);
}

}  // namespace

Dim floor_div(const Dim& a, const Dim& b) {
  if (a.is_unknown() || b.is_unknown() || b == 0) return Dim::unknown();
  const std::optional<std::int64_t> by = b.constant();
  if (!by) return divide_by_expression(a, b);
  if (*by < 0) return floor_div(-a, -b);
  if (const std::optional<std::int64_t> value = a.constant()) return floor_quotient(*value, *by);
  return divide_by_positive(a, *by);
}

Dim mod(const Dim& a, const Dim& b) { return a - b * floor_div(a, b); }

Dim ceil_div(const Dim& a, const Dim& b) {
  return b.bounds().lowest >= 0 ? floor_div(a + b - 1, b) : -floor_div(-a, b);
}

Dim trunc_div(const Dim& a, const Dim& b) {
  const Interval by = b.bounds();
  if (by.lowest >= 0) return floor_div(max(a, 0), b) - floor_div(max(-a, 0), b);
  return by.highest <= 0 ? -trunc_div(a, -b) : Dim::unknown();
}

Truth is_multiple(const Dim& a, const Dim& of) { return is_equal(mod(a, of), 0); }

}  // namespace tercel
