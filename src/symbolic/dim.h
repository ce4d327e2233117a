#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "symbolic/interval.h"

namespace tercel {

struct Term;

enum class Truth : std::uint8_t { no, yes, unknown };

using SymbolValues = std::map<std::string, std::int64_t, std::less<>>;

/// An integer expression: a polynomial over symbols, floor quotients, minima, maxima and broadcasts, kept in a
/// canonical form. It is immutable, and cheap to copy.
///
/// A Dim can also be unknown. Like a NaN, that is what overflow, a division by zero or an expression past the size
/// limit gives, and it spreads through arithmetic, so no caller has to check as it goes.
class Dim {
 public:
  Dim(std::int64_t value = 0) : value_(value) {}

  static Dim unknown();

  /// Symbols of one name are one symbol, and must be given the same bounds. `at_most` may be an expression.
  static Dim symbol(std::string name, Interval range = {0}, const Dim& at_most = unknown());

  bool is_unknown() const { return unknown_; }
  std::optional<std::int64_t> constant() const;
  /// Its name, if it is a symbol and nothing more.
  std::optional<std::string> name() const;
  std::set<std::string> symbols() const;

  /// It never leaves these, though it may not reach them.
  Interval bounds() const;
  /// A number that it is always a multiple of; 0 for zero.
  std::int64_t divisor() const;

  /// Nothing if a symbol has no value, or the arithmetic fails.
  std::optional<std::int64_t> evaluate(const SymbolValues& values) const;

  /// In Python's syntax; "?" if unknown.
  std::string to_string() const;

  /// Whether the two have one form. `is_equal` also proves equality between different forms.
  friend bool operator==(const Dim& a, const Dim& b);

  friend Dim operator+(const Dim& a, const Dim& b);
  friend Dim operator*(const Dim& a, const Dim& b);
  friend Dim operator-(const Dim& a) { return a * -1; }
  friend Dim operator-(const Dim& a, const Dim& b) { return a + -b; }

 private:
  friend struct Polynomial;

  std::shared_ptr<const std::vector<Term>> terms_;  // Null for a number.
  std::int64_t value_ = 0;
  bool unknown_ = false;
};

using Dims = std::vector<Dim>;

/// Python's `//` and `%`.
Dim floor_div(const Dim& a, const Dim& b);
Dim mod(const Dim& a, const Dim& b);
Dim ceil_div(const Dim& a, const Dim& b);
/// C's `/`, which rounds towards zero.
Dim trunc_div(const Dim& a, const Dim& b);

Dim min(const Dim& a, const Dim& b);
Dim max(const Dim& a, const Dim& b);
Dim product(std::span<const Dim> factors);

/// For two sizes that are equal or of which one is 1: the other one. That is not their maximum if it is 0.
Dim broadcast(const Dim& a, const Dim& b);

/// 1 where the relation holds and 0 where it does not, as an expression.
Dim when_less(const Dim& a, const Dim& b);
Dim when_equal(const Dim& a, const Dim& b);
/// `condition` is 0 or 1.
Dim select(const Dim& condition, const Dim& if_true, const Dim& if_false);

/// "Yes" and "no" hold for every value of the symbols.
Truth is_equal(const Dim& a, const Dim& b);
Truth is_at_least(const Dim& a, const Dim& b);
Truth is_multiple(const Dim& a, const Dim& of);

/// Reads what `to_string` writes, and sympy's `floor(H/2 - 1/2)`, `ceiling`, `Min`, `Max`, `Mod` and `**`. Nothing if
/// the text is no expression. `lookup` gives each name's meaning; by default, a symbol that is at least 0.
std::optional<Dim> parse_dim(std::string_view text, const std::function<Dim(const std::string&)>& lookup = nullptr);

/// "[batch, 3, height//2]".
std::string to_string(std::span<const Dim> dims);

bool is_identifier(std::string_view text);

}  // namespace tercel
