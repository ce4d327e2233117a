#pragma once

#include "cpu/ops/strided.h"

namespace tercel::cpu {

/// How MatMul reads its operands: as stacks of matrices, of which a vector is one.
struct Stacks {
  Shape batch;
  Extent rows;
  Extent depth;
  Extent columns;
  Shape result;
  std::vector<Loop<2>> loops;  ///< Over the batch. Their steps count matrices of each operand.

  /// Throws if they cannot be multiplied.
  Stacks(Shape left, Shape right);

  Extent count() const { return turns_of<2>(loops); }
  /// Which matrix of each operand goes into this one of the result.
  Offsets<2> operands_of(Extent matrix) const { return offsets_at<2>(loops, matrix); }
};

}  // namespace tercel::cpu
