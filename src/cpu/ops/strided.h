#pragma once

#include <algorithm>
#include <array>
#include <vector>

#include "cpu/ops/operands.h"

// Loops over several tensors at once, each with its own strides. Strides count elements.

namespace tercel::cpu {

/// 0, 1 and so on.
Index axes_of(std::size_t rank);
/// The same with the last two swapped. The rank is at least 2.
Index last_axes_swapped(std::size_t rank);
/// Sizes or strides, for axes in this order.
Index reordered(const Index& values, const Index& order);

/// Of a dense tensor.
Index strides_of(const Shape& shape);

/// NumPy's rule. Throws if the shapes do not fit together.
Shape broadcast_shape(const Shape& a, const Shape& b);

/// The strides at which a dense tensor is read as one of the larger shape. Throws if it does not broadcast to that.
Index broadcast_strides(const Shape& from, const Shape& to);

template <std::size_t N>
using Offsets = std::array<Extent, N>;

template <std::size_t N>
struct Loop {
  Extent count = 1;
  Offsets<N> steps{};
};

/// The fewest loops that visit the shape, outermost first. There are at least two.
template <std::size_t N>
std::vector<Loop<N>> loops_over(const Shape& shape, const std::array<Index, N>& strides) {
  if (std::ranges::count(shape, 0) > 0) return {{0}, {0}};
  std::vector<Loop<N>> loops;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 1) continue;
    Loop<N> loop{shape[axis]};
    bool continues = !loops.empty();
    for (std::size_t i = 0; i < N; ++i) {
      loop.steps[i] = strides[i][axis];
      continues = continues && loops.back().steps[i] == loop.steps[i] * loop.count;
    }
    if (continues) {
      loop.count *= loops.back().count;
      loops.pop_back();
    }
    loops.push_back(loop);
  }
  while (loops.size() < 2) loops.emplace(loops.begin());
  return loops;
}

/// Where the `index`th turn of these loops starts.
template <std::size_t N>
Offsets<N> offsets_at(std::span<const Loop<N>> loops, Extent index) {
  Offsets<N> offsets{};
  for (auto loop = loops.rbegin(); loop != loops.rend(); index /= loop++->count) {
    for (std::size_t i = 0; i < N; ++i) offsets[i] += index % loop->count * loop->steps[i];
  }
  return offsets;
}

template <std::size_t N>
Extent turns_of(std::span<const Loop<N>> loops) {
  Extent turns = 1;
  for (const Loop<N>& loop : loops) turns *= loop.count;
  return turns;
}

/// Calls `visit(offsets, inner)` for each turn of all loops but the innermost.
template <std::size_t N>
void for_each_row(const std::vector<Loop<N>>& loops, auto visit) {
  const auto outer = std::span(loops).first(loops.size() - 2);
  const Loop<N> rows = loops[loops.size() - 2];
  for (Extent plane = 0, planes = turns_of(outer); plane < planes; ++plane) {
    Offsets<N> at = offsets_at(outer, plane);
    for (Extent row = 0; row < rows.count; ++row) {
      visit(at, loops.back());
      for (std::size_t i = 0; i < N; ++i) at[i] += rows.steps[i];
    }
  }
}

/// Calls `visit(offsets)` for each element of the shape, row by row.
template <std::size_t N>
void for_each_element(const Shape& shape, const std::array<Index, N>& strides, auto visit) {
  for_each_row(loops_over(shape, strides), [&](Offsets<N> at, const Loop<N> inner) {
    for (Extent turn = 0; turn < inner.count; ++turn) {
      visit(at);
      for (std::size_t i = 0; i < N; ++i) at[i] += inner.steps[i];
    }
  });
}

/// Elements of a tensor, from the one at `offset` on. Whoever makes it sees that they lie inside.
struct Strided {
  const Tensor& tensor;
  Index strides;
  Extent offset = 0;
};

/// The two have one element type, and do not overlap.
void copy_elements(const Shape& shape, const Strided& from, const Strided& to);

/// A tensor seen as [outer, length, inner] around one axis.
struct AroundAxis {
  Extent outer;
  Extent length;
  Extent inner;

  AroundAxis(const Shape& shape, std::size_t axis)
      : outer(count_of(shape, 0, axis)), length(shape[axis]), inner(count_of(shape, axis + 1)) {
    if (length == 0 || inner == 0) outer = 0;
  }

  /// Calls `visit(block, place)` for each line along the axis. Its elements are at `(block * length + i) * inner +
  /// place`.
  void for_each_line(auto visit) const {
    for (Extent block = 0; block < outer; ++block) {
      for (Extent place = 0; place < inner; ++place) visit(block, place);
    }
  }
};

}  // namespace tercel::cpu
