#pragma once

#include <optional>
#include <vector>

#include "graph/graph.h"
#include "graph/inference/number.h"

namespace tercel {

using Numbers = std::vector<Number>;

/// Tensors of more elements than this are data, and not sizes.
inline constexpr std::int64_t kMostValues = 256;

/// What is known of one value.
struct Fact {
  Type type;
  /// A small tensor's elements, row by row, each of which may be unknown. Its shape is then all numbers.
  std::optional<Numbers> values;
  /// A sequence's length, and the type of each item if there are few.
  Dim length = Dim::unknown();
  std::optional<std::vector<Type>> items;
  bool is_absent = false;  ///< A function's optional input that its caller left out.
};

/// What holds for both. Sizes that differ become unknown, unless `condition`, 0 or 1, tells which one it is.
Type either(const Type& if_true, const Type& if_false, const Dim& condition = Dim::unknown());
Fact either(const Fact& if_true, const Fact& if_false, const Dim& condition = Dim::unknown());

/// The shape as numbers, if it is small enough for its elements to be followed.
std::optional<Shape> small_shape(const std::optional<Dims>& shape);

}  // namespace tercel
