#pragma once

#include <array>

#include "cpu/plan/draft.h"

namespace tercel::cpu {

/// The values that a pattern's names stood for.
using Match = std::array<std::string, 8>;

/// An expression that a value may be. Add and Mul match with their operands in either order.
class Pattern {
 public:
  /// Any value. Where a name stands twice, it is the same value. Names are places in a Match.
  static Pattern any(std::size_t name);
  /// A float32 constant of one element, equal to this but for rounding.
  Pattern(float number) : kind_(Kind::number), number_(number) {}  // NOLINT(google-explicit-constructor)
  /// An operation whose first inputs are these.
  Pattern(const char* op_type, std::vector<Pattern> operands);
  static Pattern either(std::vector<Pattern> choices);

  /// The same, and the match keeps the value under this name.
  Pattern as(std::size_t name) const;

  std::optional<Match> match(const Draft& draft, const std::string& value) const;

  friend Pattern operator+(const Pattern& a, const Pattern& b) { return {"Add", {a, b}}; }
  friend Pattern operator-(const Pattern& a, const Pattern& b) { return {"Sub", {a, b}}; }
  friend Pattern operator*(const Pattern& a, const Pattern& b) { return {"Mul", {a, b}}; }
  friend Pattern operator/(const Pattern& a, const Pattern& b) { return {"Div", {a, b}}; }

 private:
  enum class Kind : std::uint8_t { any, number, operation, either };

  explicit Pattern(Kind kind) : kind_(kind) {}

  /// Every way in which it matches, given the names that are bound so far.
  std::vector<Match> matches(const Draft& draft, const std::string& value, Match bound) const;

  Kind kind_;
  float number_ = 0;
  std::string_view op_type_;
  std::vector<Pattern> parts_;
  std::optional<std::size_t> name_;
};

}  // namespace tercel::cpu
