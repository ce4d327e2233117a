#include <utility>

#include "base/limits.h"
#include "base/text.h"
#include "symbolic/dim.h"

namespace tercel {
namespace {

/// sympy divides exactly, and floors afterwards.
struct Fraction {
  Dim top;
  Dim bottom = 1;

  Dim floor() const { return floor_div(top, bottom); }
  Fraction operator-() const { return {-top, bottom}; }
  Fraction operator*(const Fraction& other) const { return {top * other.top, bottom * other.bottom}; }
  Fraction operator/(const Fraction& other) const { return {top * other.bottom, bottom * other.top}; }
  Fraction operator+(const Fraction& other) const {
    if (bottom == other.bottom) return {top + other.top, bottom};
    return {top * other.bottom + other.top * bottom, bottom * other.bottom};
  }
  Fraction operator%(const Fraction& other) const { return *this + -(other * Fraction{(*this / other).floor()}); }
};

Fraction fraction_extremum(bool is_minimum, const Fraction& a, const Fraction& b) {
  if (a.bottom.bounds().lowest < 0 || b.bottom.bounds().lowest < 0) return {Dim::unknown()};
  const Dim x = a.top * b.bottom;
  const Dim y = b.top * a.bottom;
  return {is_minimum ? min(x, y) : max(x, y), a.bottom * b.bottom};
}

/// Recursive descent with Python's precedence. What is malformed sets `failed_` and ends the text.
class Parser {
 public:
  Parser(std::string_view text, const std::function<Dim(const std::string&)>& lookup) : rest_(text), lookup_(lookup) {}

  std::optional<Dim> parse() {
    const Fraction value = sum();
    return failed_ || !trim(rest_).empty() ? std::nullopt : std::optional(value.floor());
  }

 private:
  Fraction refuse() {
    failed_ = true;
    rest_ = {};
    return {};
  }

  bool accept(std::string_view token) {
    rest_ = trim(rest_);
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  Fraction sum() {
    for (Fraction value = term();;) {
      if (accept("+")) {
        value = value + term();
      } else if (accept("-")) {
        value = value + -term();
      } else {
        return value;
      }
    }
  }

  Fraction term() {
    for (Fraction value = signed_power();;) {
      if (accept("*")) {
        value = value * signed_power();
      } else if (accept("//")) {
        value = {(value / signed_power()).floor()};
      } else if (accept("/")) {
        value = value / signed_power();
      } else if (accept("%")) {
        value = value % signed_power();
      } else {
        return value;
      }
    }
  }

  Fraction signed_power() {
    if (std::cmp_greater(++depth_, 4 * limits::kNesting.value())) return refuse();
    const Fraction value = accept("-") ? -signed_power() : power();
    --depth_;
    return value;
  }

  Fraction power() {
    constexpr std::int64_t kHighest = 62;
    Fraction base = primary();
    if (!accept("**")) return base;
    const Fraction exponent = signed_power();
    const std::int64_t count = exponent.bottom == 1 ? exponent.top.constant().value_or(-1) : -1;
    if (count < 0 || count > kHighest) return refuse();
    Fraction value{1};
    for (std::int64_t i = 0; i < count; ++i) value = value * base;
    return value;
  }

  Fraction primary() {
    if (accept("(")) {
      const Fraction value = sum();
      return accept(")") ? value : refuse();
    }
    const std::string word(rest_.substr(0, rest_.find_first_of(" \t+-*/%(),")));
    rest_.remove_prefix(word.size());
    if (!is_identifier(word)) return number(word);
    if (accept("(")) return call(lowercase(word));
    return {lookup_ ? lookup_(word) : Dim::symbol(word)};
  }

  Fraction number(std::string digits) {
    const std::size_t point = digits.find('.');
    Dim scale = 1;
    if (point != std::string::npos) {
      digits.erase(digits.find_last_not_of('0') + 1).erase(point, 1);
      for (std::size_t i = point; i < digits.size(); ++i) scale = scale * 10;
    }
    const std::optional<std::int64_t> value = parse_number<std::int64_t>(digits);
    return value ? Fraction{*value, scale} : refuse();
  }

  Fraction call(const std::string& name) {
    std::vector<Fraction> arguments{sum()};
    while (accept(",")) arguments.push_back(sum());
    if (!accept(")")) return refuse();

    Fraction value = arguments.front();
    if (name == "min" || name == "max") {
      for (std::size_t i = 1; i < arguments.size(); ++i) value = fraction_extremum(name == "min", value, arguments[i]);
      return value;
    }
    if (name == "mod" && arguments.size() == 2) return value % arguments[1];
    if (arguments.size() != 1) return refuse();
    if (name == "floor") return {value.floor()};
    if (name == "ceiling" || name == "ceil") return {ceil_div(value.top, value.bottom)};
    return name == "abs" ? fraction_extremum(false, value, -value) : refuse();
  }

  std::string_view rest_;
  const std::function<Dim(const std::string&)>& lookup_;
  int depth_ = 0;
  bool failed_ = false;
};

}  // namespace

std::optional<Dim> parse_dim(std::string_view text, const std::function<Dim(const std::string&)>& lookup) {
  constexpr std::size_t kLongest = 50'000;
  return text.size() > kLongest ? std::nullopt : Parser(text, lookup).parse();
}

}  // namespace tercel
