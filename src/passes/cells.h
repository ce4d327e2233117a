#pragma once

#include <array>
#include <optional>

#include "graph/expr.h"

// A freed input is [pictures, channels, stride * rows, stride * columns]. This is how its sizes are written and built.

namespace tercel {

/// A number times any of the three counts.
struct CellProduct {
  std::int64_t factor = 1;
  bool pictures = false;
  bool rows = false;
  bool columns = false;

  /// Nothing if the size is not of this form.
  static std::optional<CellProduct> of(const Dim& size);
  Dim dim() const;
};

/// The three counts as values of a graph.
struct CellCounts {
  Expr pictures;
  Expr rows;
  Expr columns;

  static CellCounts of(const Expr& input, int stride);
  Operand operator()(const CellProduct& product) const;
};

/// What a Reshape's target means at any size, from what it does at one, where the counts are `at`. Throws an Error if
/// that cannot be told.
Dims general_target(const Dims& input, const Shape& fixed_input, const Shape& fixed_output,
                    const std::array<std::int64_t, 3>& at);

/// A constant whose last axis runs over the cells of a pyramid of maps, finest first.
class AnchorTable {
 public:
  /// Throws an Error unless each of its rows is the cells' columns, their rows, or their strides.
  AnchorTable(const Constant& constant, const Dim& anchors, int stride, const std::array<std::int64_t, 3>& at);

  Expr build(const CellCounts& counts) const;

 private:
  struct Row {
    enum class Kind : std::uint8_t { columns, rows, strides };
    Kind kind;
    float offset;  ///< In cells.
    bool in_pixels;
  };

  std::vector<float> values_of(const Row& row, const std::array<std::int64_t, 3>& at) const;

  Shape shape_;
  ElementType element_;
  int stride_;
  std::vector<int> levels_;  // Their strides.
  std::vector<Row> rows_;
};

}  // namespace tercel
