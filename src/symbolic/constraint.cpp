#include "symbolic/constraint.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "symbolic/polynomial.h"

namespace tercel {
namespace {

constexpr std::int64_t kMostTried = 4096;  // Values of a symbol, in a search or in a period.

Truth either(Truth a, Truth b) {
  if (a == Truth::yes || b == Truth::yes) return Truth::yes;
  return a == Truth::no ? b : Truth::unknown;
}

bool all_hold(const std::vector<Constraint>& constraints, const std::string& symbol, std::int64_t value) {
  const SymbolValues values{{symbol, value}};
  return std::ranges::all_of(constraints, [&](const Constraint& each) { return each.holds(values).value_or(true); });
}

/// For an expression in one symbol: a step over which it always grows by the same amount. 0 if none is known.
std::int64_t steady_step(const Dim& dim) {
  std::int64_t step = 1;
  for (const Term& term : Polynomial::terms(dim)) {
    if (term.factors.size() > 1) return 0;
    if (term.factors.empty() || term.factors[0]->kind == Atom::Kind::symbol) continue;
    const Atom& atom = *term.factors[0];
    const std::int64_t by = atom.kind == Atom::Kind::quotient ? atom.arguments[1].constant().value_or(0) : 0;
    if (by == 0 || by > kMostTried) return 0;
    step = std::lcm(step, by * steady_step(atom.arguments[0]));
    if (step == 0 || step > kMostTried) return 0;
  }
  return step;
}

/// After how many values of its one symbol a constraint repeats. 0 if it is not known to.
std::int64_t period_of(const Constraint& constraint, const std::string& symbol) {
  if (constraint.kind != Constraint::Kind::equal && constraint.kind != Constraint::Kind::multiple) return 0;
  const Dim gap =
      constraint.kind == Constraint::Kind::equal ? constraint.a - constraint.b : mod(constraint.a, constraint.b);
  const std::int64_t step = gap.is_unknown() ? 0 : steady_step(gap);
  return gap.evaluate({{symbol, 0}}) == gap.evaluate({{symbol, step}}) ? step : 0;
}

struct Periodic {
  std::int64_t period = 1;
  std::vector<Constraint> constraints;
};

/// Empty if every value is allowed.
std::string describe(const std::string& symbol, const Periodic& group) {
  std::vector<bool> allowed(group.period);
  for (std::int64_t value = 0; value < group.period; ++value)
    allowed[value] = all_hold(group.constraints, symbol, value);
  std::int64_t period = 1;
  while (group.period % period != 0 || !std::equal(allowed.begin() + period, allowed.end(), allowed.begin())) ++period;

  std::vector<std::int64_t> remainders;
  for (std::int64_t value = 0; value < period; ++value) {
    if (allowed[value]) remainders.push_back(value);
  }
  const std::int64_t others = std::ssize(remainders) - 1;
  if (remainders.empty()) return fmt::format("no value of {} fits", symbol);
  if (period == 1) return {};
  if (remainders[0] == 0) {
    std::string multiple = fmt::format("{} must be a multiple of {}", symbol, period);
    if (others == 0) return multiple;
    if (remainders[1] == period - others) return fmt::format("{}, or up to {} less", multiple, others);
    if (remainders.back() == others) return fmt::format("{}, or up to {} more", multiple, others);
  }
  return fmt::format("{} % {} must be {}{}", symbol, period, others == 0 ? "" : "one of ", fmt::join(remainders, ", "));
}

}  // namespace

Truth Constraint::decide() const {
  switch (kind) {
    case Kind::equal: return is_equal(a, b);
    case Kind::at_least: return is_at_least(a, b);
    case Kind::multiple: return is_multiple(a, b);
    case Kind::stretch: return a == 1 ? Truth::yes : either(is_equal(a, b), is_equal(a, 1));
    default:
      return a == 1 || b == 1 || a == b ? Truth::yes : either(is_equal(a, b), either(is_equal(a, 1), is_equal(b, 1)));
  }
}

std::optional<bool> Constraint::holds(const SymbolValues& values) const {
  const std::optional<std::int64_t> x = a.evaluate(values);
  const std::optional<std::int64_t> y = b.evaluate(values);
  return x && y ? std::optional(Constraint{kind, *x, *y}.decide() != Truth::no) : std::nullopt;
}

std::set<std::string> Constraint::symbols() const {
  std::set<std::string> names = a.symbols();
  names.merge(b.symbols());
  return names;
}

std::string Constraint::to_string() const {
  const std::string x = a.to_string();
  const std::string y = b.to_string();
  switch (kind) {
    case Kind::equal:
      if (a.constant() || b.constant()) return fmt::format("{} must be {}", b.constant() ? x : y, b.constant() ? y : x);
      return fmt::format("{} and {} must be equal", std::min(x, y), std::max(x, y));
    case Kind::at_least:
      return a.constant() && !b.constant() ? fmt::format("{} must be at most {}", y, x)
                                           : fmt::format("{} must be at least {}", x, y);
    case Kind::multiple: return fmt::format("{} must be a multiple of {}", x, y);
    case Kind::stretch: return fmt::format("{} must be {} or 1", x, y);
    default: return fmt::format("{} and {} must be equal, or one of them 1", std::min(x, y), std::max(x, y));
  }
}

Interval narrow(const std::string& symbol, Interval range, std::span<const Constraint> constraints) {
  std::vector<Constraint> minima;
  for (const Constraint& each : constraints) {
    if (each.symbols() != std::set{symbol}) continue;
    const std::optional<std::int64_t> other = (each.a.constant() ? each.a : each.b).constant();
    const bool is_pinned = each.kind == Constraint::Kind::equal && other && (each.a.name() || each.b.name());
    if (is_pinned) return {*other, *other};
    if (each.kind == Constraint::Kind::at_least) minima.push_back(each);
  }
  for (std::int64_t tried = 0; tried < kMostTried && range.lowest + tried <= range.highest; ++tried) {
    if (all_hold(minima, symbol, range.lowest + tried)) return {range.lowest + tried, range.highest};
  }
  return range;
}

std::vector<std::string> summarise(std::span<const Constraint> constraints) {
  std::map<std::string, Periodic> by_symbol;
  std::set<std::string> sentences;
  for (const Constraint& each : constraints) {
    const std::set<std::string> symbols = each.symbols();
    const std::int64_t period = symbols.size() == 1 ? period_of(each, *symbols.begin()) : 0;
    if (period == 0 || std::lcm(period, by_symbol[*symbols.begin()].period) > kMostTried) {
      sentences.insert(each.to_string());
      continue;
    }
    Periodic& group = by_symbol[*symbols.begin()];
    group.period = std::lcm(group.period, period);
    group.constraints.push_back(each);
  }
  for (const auto& [symbol, group] : by_symbol) sentences.insert(describe(symbol, group));
  sentences.erase("");
  return {sentences.begin(), sentences.end()};
}

}  // namespace tercel
