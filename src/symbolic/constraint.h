#pragma once

#include <span>
#include <string>
#include <vector>

#include "symbolic/dim.h"

namespace tercel {

/// What two sizes must satisfy for a model to run.
struct Constraint {
  enum class Kind : std::uint8_t {
    equal,      ///< a == b
    at_least,   ///< a >= b
    multiple,   ///< a % b == 0
    broadcast,  ///< a == b, a == 1 or b == 1
    stretch,    ///< a == b or a == 1
  };

  Kind kind;
  Dim a;
  Dim b;

  Truth decide() const;
  /// Nothing if a symbol has no value.
  std::optional<bool> holds(const SymbolValues& values) const;
  std::set<std::string> symbols() const;
  /// "a and b must be equal, or one of them 1".
  std::string to_string() const;
};

/// Narrows a symbol's range by the constraints that are on it alone. No value that satisfies them is left out.
Interval narrow(const std::string& symbol, Interval range, std::span<const Constraint> constraints);

/// The constraints as sentences, each once. Those that repeat along one symbol, as a feature pyramid's do, are solved
/// together: "height must be a multiple of 32".
std::vector<std::string> summarise(std::span<const Constraint> constraints);

}  // namespace tercel
