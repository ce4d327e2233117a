#include "graph/inference/number.h"

#include <bit>
#include <cmath>

namespace tercel {
namespace {

// A size times a fraction of this many bits is still exact in float32, for sizes below 2^16.
constexpr int kExactBits = 8;
// Each rounding is off by 2^-24 at most, so this many leave a value within 2^-20 of its fraction.
constexpr int kMostRoundings = 15;
constexpr std::int64_t kOneInDoubt = 1 << 20;

bool is_tracked_float(ElementType type) { return type == ElementType::float32 || type == ElementType::float64; }

Number rounded(double value, ElementType type) {
  if (!is_tracked_float(type)) return {};
  return Number::real(type == ElementType::float32 ? static_cast<float>(value) : value);
}

/// Unknown if an integer of this type would wrap round.
Dim fitted(const Dim& value, ElementType type) {
  using enum ElementType;
  const auto within = [&](std::int64_t lowest, std::int64_t highest) {
    const Interval range = value.bounds();
    return range.lowest >= lowest && range.highest <= highest ? value : Dim::unknown();
  };
  switch (type) {
    case int64: return value;
    case int32: return value.constant() ? within(INT32_MIN, INT32_MAX) : value;
    case int16: return within(INT16_MIN, INT16_MAX);
    case int8: return within(INT8_MIN, INT8_MAX);
    case uint64: return within(0, INT64_MAX);
    case uint32: return within(0, UINT32_MAX);
    case uint16: return within(0, UINT16_MAX);
    case uint8: return within(0, UINT8_MAX);
    case boolean: return within(0, 1);
    default: return Dim::unknown();
  }
}

bool is_short_power_of_two(const Dim& value) {
  const std::int64_t number = value.constant().value_or(0);
  return number > 0 && number <= (1 << kExactBits) && std::has_single_bit(static_cast<std::uint64_t>(number));
}

bool is_positive(const Dim& value) { return value.bounds().lowest >= 0; }

}  // namespace

bool is_float(ElementType type) {
  return is_tracked_float(type) || type == ElementType::float16 || type == ElementType::bfloat16;
}

Number Number::real(double value) {
  Number number;
  number.real_ = value;
  return number;
}

Number Number::as_fraction() const {
  if (!real_) return *this;
  constexpr int kMostBits = 40;
  for (int bits = 0; bits <= kMostBits && std::abs(*real_) < 0x1p22; ++bits) {
    const double scaled = std::ldexp(*real_, bits);
    if (scaled != std::floor(scaled)) continue;
    return {static_cast<std::int64_t>(scaled), std::int64_t{1} << bits, bits <= kExactBits ? 0 : 1};
  }
  return {};
}

Dim Number::integer() const {
  if (real_)
    return std::abs(*real_) < 0x1p62 && *real_ == std::floor(*real_) ? static_cast<std::int64_t>(*real_)
                                                                     : Dim::unknown();
  return roundings_ == 0 && bottom_ == 1 ? top_ : Dim::unknown();
}

std::optional<double> Number::constant() const {
  const std::optional<std::int64_t> whole = integer().constant();
  return real_ || !whole ? real_ : std::optional(static_cast<double>(*whole));
}

Number Number::negated() const {
  Number result = *this;
  result.top_ = -top_;
  if (real_) result.real_ = -*real_;
  return result;
}

Number Number::cast(ElementType from, ElementType to) const {
  if (from == to) return *this;
  if (to == ElementType::boolean) return 1 - equal(*this, Dim(0), from).integer();
  if (is_float(to)) {
    if (constant()) return rounded(*constant(), to);
    if (!is_tracked_float(to)) return {};
    return roundings_ > 0 && to == ElementType::float32 ? Number(top_, bottom_, roundings_ + 1) : *this;
  }
  if (real_) return fitted(real(std::trunc(*real_)).integer(), to);
  return fitted(roundings_ == 0 || is_quotient_ ? trunc_div(top_, bottom_) : Dim::unknown(), to);
}

Number Number::add(const Number& a, const Number& b, ElementType type) {
  if (!is_float(type)) return fitted(a.top_ + b.top_, type);
  if (a.constant() && b.constant()) return rounded(*a.constant() + *b.constant(), type);
  const Number x = a.as_fraction();
  const Number y = b.as_fraction();
  if (x.roundings_ + y.roundings_ > 0) return {};  // A sum can magnify an error without bound.
  const Dim bottom = max(x.bottom_, y.bottom_);    // Both are powers of two.
  return {x.top_ * floor_div(bottom, x.bottom_) + y.top_ * floor_div(bottom, y.bottom_), bottom, 0};
}

Number Number::subtract(const Number& a, const Number& b, ElementType type) {
  return is_float(type) ? add(a, b.negated(), type) : fitted(a.top_ - b.top_, type);
}

Number Number::multiply(const Number& a, const Number& b, ElementType type) {
  if (!is_float(type)) return fitted(a.top_ * b.top_, type);
  if (a.constant() && b.constant()) return rounded(*a.constant() * *b.constant(), type);
  const Number x = a.as_fraction();
  const Number y = b.as_fraction();
  const Dim top = x.top_ * y.top_;
  const Dim bottom = x.bottom_ * y.bottom_;
  if (x.roundings_ + y.roundings_ > 0 || !is_short_power_of_two(bottom))
    return {top, bottom, x.roundings_ + y.roundings_ + 1};
  return top.divisor() % *bottom.constant() == 0 ? Number(floor_div(top, bottom)) : Number(top, bottom, 0);
}

Number Number::divide(const Number& a, const Number& b, ElementType type) {
  if (!is_float(type)) return fitted(trunc_div(a.top_, b.top_), type);
  if (a.constant() && b.constant()) return rounded(*a.constant() / *b.constant(), type);
  const Number x = a.as_fraction();
  const Number y = b.as_fraction();
  if (!is_positive(y.top_) || y.top_ == 0) return {};
  Number result(x.top_ * y.bottom_, x.bottom_ * y.top_, x.roundings_ + y.roundings_);
  const bool from_exact = result.roundings_ == 0;
  if (from_exact && is_short_power_of_two(result.bottom_)) return result;
  // One correctly rounded division never crosses a whole number, so its floor and ceiling are the fraction's.
  result.is_quotient_ = from_exact;
  ++result.roundings_;
  return result;
}

Number Number::minimum(const Number& a, const Number& b, ElementType type) {
  if (!is_float(type)) return min(a.top_, b.top_);
  if (a.constant() && b.constant())
    return std::isunordered(*a.constant(), *b.constant()) ? Number() : real(std::min(*a.constant(), *b.constant()));
  const Number x = a.as_fraction();
  const Number y = b.as_fraction();
  const int roundings = std::max(x.roundings_, y.roundings_);
  if (x.bottom_ == y.bottom_) return {min(x.top_, y.top_), x.bottom_, roundings};
  return {min(x.top_ * y.bottom_, y.top_ * x.bottom_), x.bottom_ * y.bottom_, roundings};
}

Number Number::maximum(const Number& a, const Number& b, ElementType type) {
  if (!is_float(type)) return max(a.top_, b.top_);
  if (a.bottom_ == 1 && b.bottom_ == 1 && !a.real_ && !b.real_)
    return {max(a.top_, b.top_), 1, std::max(a.roundings_, b.roundings_)};
  return minimum(a.negated(), b.negated(), type).negated();
}

Number Number::less(const Number& a, const Number& b, ElementType type) {
  if (!is_float(type)) return when_less(a.top_, b.top_);
  if (a.constant() && b.constant()) return Dim(*a.constant() < *b.constant() ? 1 : 0);
  return when_less(subtract(a, b, type).top_, 0);
}

Number Number::equal(const Number& a, const Number& b, ElementType type) {
  if (!is_float(type)) return when_equal(a.top_, b.top_);
  if (a.constant() && b.constant()) return Dim(*a.constant() == *b.constant() ? 1 : 0);
  return when_equal(subtract(a, b, type).top_, 0);
}

Number Number::floor() const {
  if (real_) return real(std::floor(*real_));
  return roundings_ == 0 || is_quotient_ ? floor_div(top_, bottom_) : Dim::unknown();
}

Number Number::ceil() const {
  if (real_) return real(std::ceil(*real_));
  return roundings_ == 0 || is_quotient_ ? ceil_div(top_, bottom_) : Dim::unknown();
}

std::optional<std::pair<Dim, Dim>> Number::floor_range() const {
  if (roundings_ == 0 || is_quotient_ || roundings_ > kMostRoundings || !is_positive(top_)) return std::nullopt;
  const auto end = [&](std::int64_t off) { return floor_div(top_ * (kOneInDoubt + off), bottom_ * kOneInDoubt); };
  return std::pair(end(-1), end(1));
}

std::optional<std::pair<Dim, Dim>> Number::quotient() const {
  return !real_ && (roundings_ == 0 || is_quotient_) ? std::optional(std::pair(top_, bottom_)) : std::nullopt;
}

}  // namespace tercel
