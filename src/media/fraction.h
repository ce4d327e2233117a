#pragma once

#include <cmath>

namespace tercel {

struct Fraction {
  int numerator;
  int denominator;
};

/// For a pixel's aspect: the simplest that is all but equal, with terms that fit in 16 bits.
inline Fraction as_fraction(double value) {
  constexpr int kLargestDenominator = 1000;
  int denominator = 1;
  while (denominator < kLargestDenominator && std::abs(std::remainder(value * denominator, 1.0)) > 1e-6) ++denominator;
  return {static_cast<int>(std::lround(value * denominator)), denominator};
}

}  // namespace tercel
