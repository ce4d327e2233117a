#pragma once

#include <cstdint>

#include "graph/expr.h"

// NumPy's ways with axes, which Core ML and MNN share and ONNX lacks.

namespace tercel {

/// Of the first axes, one for each step. A mask has a bit for each, from the lowest.
struct StridedSlice {
  Operand begin;
  Operand end;
  Index steps;
  std::uint64_t whole_begin = 0;  ///< Its `begin` is ignored.
  std::uint64_t whole_end = 0;
  std::uint64_t dropped = 0;  ///< It gives the one element at `begin`, and goes.
};

Expr strided_slice(const Expr& x, const StridedSlice& slice);

/// A permutation whose axes may count from the end.
Index from_start(Index order);

}  // namespace tercel
