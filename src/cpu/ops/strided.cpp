#include "cpu/ops/strided.h"

#include <numeric>

namespace tercel::cpu {
namespace {

/// Square tiles keep both sides of a transposition in the cache.
template <class T>
void copy_plane(const T* from, T* to, const Loop<2> rows, const Loop<2> columns) {
  constexpr Extent kTile = 16;
  if (columns.steps == Offsets<2>{1, 1}) {
    for (Extent row = 0; row < rows.count; ++row)
      std::copy_n(from + row * rows.steps[0], columns.count, to + row * rows.steps[1]);
    return;
  }
  for (Extent top = 0; top < rows.count; top += kTile) {
    for (Extent left = 0; left < columns.count; left += kTile) {
      const Extent right = std::min(left + kTile, columns.count);
      for (Extent row = top; row < std::min(top + kTile, rows.count); ++row) {
        for (Extent column = left; column < right; ++column)
          to[row * rows.steps[1] + column * columns.steps[1]] = from[row * rows.steps[0] + column * columns.steps[0]];
      }
    }
  }
}

}  // namespace

Index axes_of(std::size_t rank) {
  Index axes(rank);
  std::iota(axes.begin(), axes.end(), 0);
  return axes;
}

Index last_axes_swapped(std::size_t rank) {
  Index order = axes_of(rank);
  std::iter_swap(order.end() - 2, order.end() - 1);
  return order;
}

Index reordered(const Index& values, const Index& order) {
  Index result(order.size());
  std::ranges::transform(order, result.begin(), [&](Extent axis) { return values[axis]; });
  return result;
}

Index strides_of(const Shape& shape) {
  Index strides(shape.size(), 0);
  if (std::ranges::count(shape, 0) > 0) return strides;
  for (Extent stride = 1, axis = std::ssize(shape) - 1; axis >= 0; stride *= shape[axis--]) strides[axis] = stride;
  return strides;
}

Shape broadcast_shape(const Shape& a, const Shape& b) {
  if (a.size() < b.size()) return broadcast_shape(b, a);
  Shape shape = a;
  for (std::size_t axis = a.size() - b.size(); const Extent size : b) {
    if (shape[axis] == 1) shape[axis] = size;
    if (size != 1 && size != shape[axis])
      fail(ErrorKind::model, "the shapes {} and {} do not fit together", to_string(a), to_string(b));
    ++axis;
  }
  return shape;
}

Index broadcast_strides(const Shape& from, const Shape& to) {
  if (broadcast_shape(from, to) != to)
    fail(ErrorKind::model, "the shape {} does not broadcast to {}", to_string(from), to_string(to));
  Index strides = strides_of(from);
  for (std::size_t axis = 0; axis < from.size(); ++axis) {
    if (from[axis] == 1) strides[axis] = 0;
  }
  strides.insert(strides.begin(), to.size() - from.size(), 0);
  return strides;
}

void copy_elements(const Shape& shape, const Strided& from, const Strided& to) {
  std::vector<Loop<2>> loops = loops_over<2>(shape, {from.strides, to.strides});
  // The loop that reads consecutive elements joins the one that writes them.
  const auto reads_in_order = [](const Loop<2>& loop) { return loop.steps[0] == 1; };
  if (const auto found = std::ranges::find_if(loops, reads_in_order); found < loops.end() - 2)
    std::iter_swap(found, loops.end() - 2);

  const auto outer = std::span<const Loop<2>>(loops).first(loops.size() - 2);
  with_type(from.tensor.type(), [&]<class T>(T) {
    for (Extent plane = 0, planes = loops.back().count == 0 ? 0 : turns_of(outer); plane < planes; ++plane) {
      const Offsets<2> at = offsets_at(outer, plane);
      copy_plane(from.tensor.elements<const T>().data() + from.offset + at[0],
                 to.tensor.elements<T>().data() + to.offset + at[1], loops[loops.size() - 2], loops.back());
    }
  });
}

}  // namespace tercel::cpu
