#pragma once

#include <cstdint>
#include <optional>

#include "graph/expr.h"

// Padding and pooling of maps [batch, channels, height, width], as PyTorch computes them at any size.

namespace tercel {

enum class Fill : std::uint8_t { constant, reflect, replicate, circular };

/// Pixels that are added around a map. A negative number cuts.
struct Margins {
  Index before;  ///< Above, and to the left.
  Index after;
  Fill fill = Fill::constant;
  float value = 0;
};

Expr padded(const Expr& map, const Margins& margins);

struct PoolWindow {
  Index size;
  Index strides;
  Index padding{0, 0};     ///< On both sides of each axis.
  bool ceil_mode = false;  ///< A last window may stick out past the padding.
};

Expr max_pool(const Expr& map, const PoolWindow& window, const Index& dilations = {1, 1});
/// What sticks out past the padding never counts.
Expr average_pool(const Expr& map, const PoolWindow& window, bool counts_padding = true);
Expr sum_pool(const Expr& map, const PoolWindow& window);

/// These divide one axis into so many cells, which overlap if its size is not a multiple of that.
Expr adaptive_average_along(const Expr& map, std::int64_t axis, const Expr& cells);
Expr adaptive_max_along(const Expr& map, std::int64_t axis, const Expr& cells);

}  // namespace tercel
