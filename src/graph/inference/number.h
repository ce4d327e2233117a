#pragma once

#include <optional>

#include "base/tensor.h"
#include "symbolic/dim.h"

namespace tercel {

/// One element of a small tensor, followed through a model's arithmetic on sizes.
///
/// An integer or boolean is a Dim. A float is either a constant, computed in its own precision, or a fraction of Dims
/// with a count of the roundings that separate the float from it. Sizes are taken to be below 2^24, where float32 holds
/// integers exactly, and to fit an int32.
class Number {
 public:
  /// Unknown by default.
  Number(Dim integer = Dim::unknown()) : top_(std::move(integer)) {}
  static Number real(double value);

  /// Unknown unless it is an integer for certain.
  Dim integer() const;
  std::optional<double> constant() const;

  /// As a tensor of this type would hold it. A float becomes an integer by truncation.
  Number cast(ElementType from, ElementType to) const;

  // Arithmetic within one type.
  static Number add(const Number& a, const Number& b, ElementType type);
  static Number subtract(const Number& a, const Number& b, ElementType type);
  static Number multiply(const Number& a, const Number& b, ElementType type);
  static Number divide(const Number& a, const Number& b, ElementType type);
  static Number minimum(const Number& a, const Number& b, ElementType type);
  static Number maximum(const Number& a, const Number& b, ElementType type);
  /// These give 0 or 1.
  static Number less(const Number& a, const Number& b, ElementType type);
  static Number equal(const Number& a, const Number& b, ElementType type);

  Number floor() const;
  Number ceil() const;

  /// For a float that has been rounded more than once, so that its floor is in doubt: the least and the most that the
  /// floor can be. They differ only where the fraction is a whole number, or all but.
  std::optional<std::pair<Dim, Dim>> floor_range() const;

  /// If it is a quotient of two integers, computed at once.
  std::optional<std::pair<Dim, Dim>> quotient() const;

 private:
  Number(Dim top, Dim bottom, int roundings)
      : top_(std::move(top)), bottom_(std::move(bottom)), roundings_(roundings) {}

  /// A constant as a fraction, which is exact if its digits are few, and else counts as rounded.
  Number as_fraction() const;
  Number negated() const;

  Dim top_;
  Dim bottom_ = 1;  // Positive.
  int roundings_ = 0;
  bool is_quotient_ = false;
  std::optional<double> real_;
};

bool is_float(ElementType type);

}  // namespace tercel
