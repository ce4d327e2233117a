#include <cmath>
#include <limits>

#include <numeric>
#include "cpu/ops/operators.h"
#include "cpu/ops/strided.h"

namespace tercel::cpu {
namespace {

/// The input's shape, with 1 for each axis that is reduced. Sets `shape` to the result's.
Shape kept_shape(const Operands& in, Shape& shape) {
  const Index axes = in.integers(1, "axes");
  Shape kept = in[0].shape();
  if (axes.empty() && in.node.integer("noop_with_empty_axes", 0) == 0) std::ranges::fill(kept, -1);
  for (const Extent axis : axes) kept[checked_axis(axis, kept.size())] = -1;
  shape = kept;
  if (in.node.integer("keepdims", 1) == 0) std::erase(shape, -1);
  std::ranges::replace(shape, -1, 1);
  std::ranges::replace(kept, -1, 1);
  return kept;
}

/// Each total begins as `start(zero)`, takes `add(total, element)`, and ends as `end(total, count)`. It is a double, or
/// for integers an int64.
Tensors reduce(const Operands& in, auto start, auto add, auto end) {
  Shape shape;
  const Shape kept = kept_shape(in, shape);
  const Tensor x = in.widened(in[0]);
  return with_wide_type(x.type(), [&]<class T>(T) -> Tensors {
    using Total = std::conditional_t<std::is_integral_v<T>, T, double>;
    const Tensor y = in.make(std::is_integral_v<T> ? ElementType::int64 : ElementType::float64, shape);
    const std::span totals = y.elements<Total>();
    std::ranges::fill(totals, start(Total()));
    Index strides = strides_of(kept);
    for (std::size_t axis = 0; axis < kept.size(); ++axis) strides[axis] *= kept[axis] == 1 ? 0 : 1;
    const T* next = x.elements<const T>().data();
    for_each_row(loops_over<1>(x.shape(), {strides}), [&](Offsets<1> at, const Loop<1> inner) {
      const std::span row(std::exchange(next, next + inner.count), inner.count);
      Total* total = totals.data() + at[0];
      if (inner.steps[0] == 0)
        return void(*total = std::accumulate(row.begin(), row.end(), *total,
                                             [&](Total sum, T value) { return add(sum, Total{value}); }));
      for (Extent i = 0; i < inner.count; ++i) total[i] = add(total[i], Total{row[i]});
    });
    const std::size_t count = totals.empty() ? 0 : x.count() / totals.size();
    for (Total& total : totals) total = end(total, static_cast<Total>(count));
    return {in.cast(y, in[0].type())};
  });
}

constexpr auto kZero = [](auto zero) { return zero; };
constexpr auto kAsItIs = [](auto total, auto /*count*/) { return total; };
constexpr auto kPlusSquare = [](auto total, auto x) { return kPlus(total, kTimes(x, x)); };

template <auto kAdd, auto kEnd = kAsItIs>
Tensors summed(const Operands& in) {
  return reduce(in, kZero, kAdd, kEnd);
}

template <int kSign>
Tensors extreme(const Operands& in) {
  const auto start = [&]<class T>(T) -> T {
    if constexpr (std::is_floating_point_v<T>) return -kSign * std::numeric_limits<T>::infinity();
    if (in[0].type() == ElementType::boolean) return kSign < 0;
    return with_type(in[0].type(), []<class Narrow>(Narrow) {
      using Limits = std::numeric_limits<std::conditional_t<std::is_integral_v<Narrow>, Narrow, T>>;
      return static_cast<T>(kSign > 0 ? Limits::lowest() : Limits::max());  // NOLINT(bugprone-signed-char-misuse)
    });
  };
  const auto better = [](auto best, auto x) { return (kSign > 0 ? x > best : x < best) || std::isnan(x) ? x : best; };
  return reduce(in, start, better, kAsItIs);
}

template <int kSign>
Tensors place_of_extreme(const Operands& in) {
  const std::size_t axis = in.axis(0);
  const bool takes_last = in.node.integer("select_last_index", 0) != 0;
  const Tensor x = in.widened(in[0]);
  Shape shape = x.shape();
  const AroundAxis lines(shape, axis);
  shape[axis] = 1;
  if (in.node.integer("keepdims", 1) == 0) shape.erase(shape.begin() + axis);
  const Tensor y = in.zeros(ElementType::int64, shape);
  with_wide_type(x.type(), [&]<class T>(T) {
    lines.for_each_line([&](Extent block, Extent place) {
      const T* line = x.elements<const T>().data() + block * lines.length * lines.inner + place;
      Extent best = 0;
      for (Extent i = 1; i < lines.length; ++i) {
        const T value = line[i * lines.inner];
        const T leader = line[best * lines.inner];
        if ((kSign > 0 ? value > leader : value < leader) || (takes_last && value == leader)) best = i;
      }
      y.elements<Extent>()[block * lines.inner + place] = best;
    });
  });
  return {y};
}

Tensors running_sum(const Operands& in) {
  const Tensor x = in.widened(in[0]);
  const Tensor y = in.make(x.type(), x.shape());
  const AroundAxis lines(x.shape(), checked_axis(in.integer(1), x.rank()));
  const bool is_exclusive = in.node.integer("exclusive", 0) != 0;
  const bool is_reversed = in.node.integer("reverse", 0) != 0;
  with_wide_type(x.type(), [&]<class T>(T) {
    lines.for_each_line([&](Extent block, Extent place) {
      T total = 0;
      for (Extent i = 0; i < lines.length; ++i) {
        const Extent at = (block * lines.length + (is_reversed ? lines.length - 1 - i : i)) * lines.inner + place;
        const T before = std::exchange(total, kPlus(total, x.elements<const T>()[at]));
        y.elements<T>()[at] = is_exclusive ? before : total;
      }
    });
  });
  return {in.cast(y, in[0].type())};
}

constexpr auto kMean = []<class T>(T total, T count) {
  return std::is_integral_v<T> && count == 0 ? 0 : total / count;
};
constexpr auto kRoot = []<class T>(T total, T /*count*/) { return static_cast<T>(std::sqrt(total)); };

constexpr Table<Operator> kReductionOperators{
    {"ArgMax", place_of_extreme<1>},
    {"ArgMin", place_of_extreme<-1>},
    {"CumSum", running_sum},
    {"ReduceL1", summed<[]<class T>(T total, T x) { return kPlus(total, kTimes(x, T{x < 0 ? T{-1} : T{1}})); }>},
    {"ReduceL2", summed<kPlusSquare, kRoot>, true},
    {"ReduceMax", extreme<1>},
    {"ReduceMean", summed<kPlus, kMean>},
    {"ReduceMin", extreme<-1>},
    {"ReduceProd", [](const Operands& in) { return reduce(in, [](auto zero) { return zero + 1; }, kTimes, kAsItIs); }},
    {"ReduceSum", summed<kPlus>},
    {"ReduceSumSquare", summed<kPlusSquare>},
};

}  // namespace

std::span<const Operator> reduction_operators() { return kReductionOperators; }

}  // namespace tercel::cpu
