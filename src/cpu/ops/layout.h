#pragma once

#include "cpu/ops/operands.h"

namespace tercel::cpu {

/// The length of each of a Split's outputs, for an axis of this size. It does not read the first input.
Index split_lengths(const Operands& in, Extent size);

/// What a Slice takes along one axis.
struct Cut {
  Extent first = 0;
  Extent count = 0;
  Extent step = 1;
};

/// One for each axis of this shape. It does not read the first input.
std::vector<Cut> slice_cuts(const Operands& in, const Shape& shape);

/// A Transpose's `perm`, checked, or its default.
Index permutation_of(const Node& node, std::size_t rank);

/// A copy with its axes in this order.
Tensor permuted(const Operands& in, const Tensor& x, const Index& order);

}  // namespace tercel::cpu
