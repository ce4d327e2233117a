#pragma once

// The inside of a Dim, for this folder alone.

#include <memory>
#include <string>
#include <vector>

#include "symbolic/dim.h"

namespace tercel {

/// What polynomial arithmetic cannot take apart.
struct Atom {
  enum class Kind : std::uint8_t { symbol, quotient, minimum, maximum, broadcast };

  Kind kind;
  std::string text;  ///< Also its identity, since its arguments are canonical. For a symbol, its name.
  Dims arguments;    ///< A quotient's two; for a symbol, its upper bound if that is an expression.
  Interval range;
  int depth = 0;  ///< More than that of any atom inside it.
};

using AtomPtr = std::shared_ptr<const Atom>;

inline bool same_atom(const AtomPtr& a, const AtomPtr& b) {
  return a == b || (a->kind == b->kind && a->text == b->text);
}

struct Term {
  std::int64_t coefficient = 0;
  std::vector<AtomPtr> factors;  ///< Sorted, with repeats for powers. Empty for the constant.
};

using Terms = std::vector<Term>;

struct Polynomial {
  /// By falling degree, so the constant is last. None is zero.
  static Terms terms(const Dim& dim);
  /// Sorts and merges them.
  static Dim from(Terms terms);

  /// Null unless the Dim is one atom and nothing more.
  static const Atom* lone_atom(const Dim& dim);
  /// Fills in the text and the depth. An atom with only one possible value is that number.
  static Dim make(Atom::Kind kind, Dims arguments, Interval range);

  /// From each atom's range on its own: quick, and wider than `Dim::bounds`.
  static Interval rough_bounds(const Dim& dim);
};

std::string atom_text(Atom::Kind kind, const Dims& arguments);

}  // namespace tercel
