// The operators that choose among elements by their values.

#include <cmath>
#include <numeric>

#include "cpu/ops/operators.h"
#include "cpu/ops/strided.h"

namespace tercel::cpu {
namespace {

/// Of equal values the earlier comes first. A NaN is larger than any number.
template <class T>
bool is_before(std::pair<T, Extent> a, std::pair<T, Extent> b, bool largest_first) {
  const auto is_less = [](T x, T y) { return x < y || (std::isnan(y) && !std::isnan(x)); };
  if (is_less(a.first, b.first)) return !largest_first;
  return is_less(b.first, a.first) ? largest_first : a.second < b.second;
}

Tensors top_k(const Operands& in) {
  const std::size_t axis = in.axis(-1);
  const Tensor x = in.widened(in[0]);
  const AroundAxis lines(x.shape(), axis);
  const Extent k = in.integer(1);
  require(k >= 0 && k <= lines.length, "it takes {} of {} elements", k, lines.length);
  const bool largest_first = in.node.integer("largest", 1) != 0;
  Shape shape = x.shape();
  shape[axis] = k;
  const Tensor values = in.make(x.type(), shape);
  const Tensor places = in.make(ElementType::int64, shape);
  with_wide_type(x.type(), [&]<class T>(T) {
    std::vector<std::pair<T, Extent>> line(lines.outer > 0 ? lines.length : 0);
    lines.for_each_line([&](Extent block, Extent place) {
      for (Extent i = 0; i < lines.length; ++i)
        line[i] = {x.elements<const T>()[(block * lines.length + i) * lines.inner + place], i};
      std::ranges::partial_sort(line, line.begin() + k, [=](auto a, auto b) { return is_before(a, b, largest_first); });
      for (Extent i = 0; i < k; ++i) {
        const Extent at = (block * k + i) * lines.inner + place;
        std::tie(values.elements<T>()[at], places.elements<Extent>()[at]) = line[i];
      }
    });
  });
  return {in.cast(values, in[0].type()), places};
}

Tensors non_zero(const Operands& in) {
  const Tensor tests = in.cast(in[0], ElementType::boolean);
  const std::span flags = tests.elements<const std::uint8_t>();
  const Shape& shape = tests.shape();
  const Extent count = std::ssize(flags) - std::ranges::count(flags, 0);
  const Tensor y = in.make(ElementType::int64, {std::ssize(shape), count});
  for (Extent i = 0, found = 0; i < std::ssize(flags); ++i) {
    if (flags[i] == 0) continue;
    for (Extent rest = i, axis = std::ssize(shape) - 1; axis >= 0; rest /= shape[axis--])
      y.elements<Extent>()[axis * count + found] = rest % shape[axis];
    ++found;
  }
  return {y};
}

struct Corners {
  std::array<float, 2> low;
  std::array<float, 2> high;

  Corners(const float* box, bool is_centred) {
    for (std::size_t i = 0; i < 2; ++i) {
      low[i] = is_centred ? box[i] - box[i + 2] / 2 : std::min(box[i], box[i + 2]);
      high[i] = is_centred ? box[i] + box[i + 2] / 2 : std::max(box[i], box[i + 2]);
    }
  }

  float area() const { return (high[0] - low[0]) * (high[1] - low[1]); }

  bool overlaps(const Corners& other, float threshold) const {
    const auto shared = [&](std::size_t i) {
      return std::max(std::min(high[i], other.high[i]) - std::max(low[i], other.low[i]), 0.0F);
    };
    const float both = shared(0) * shared(1);
    return both > 0 && both / (area() + other.area() - both) > threshold;
  }
};

Tensors suppress(const Operands& in) {
  const Shape& shape = in.floats(1).shape();
  require(shape.size() == 3, "its scores do not have 3 axes");
  const Extent count = shape[2];
  const float* boxes = in.floats_of_shape(0, {shape[0], count, 4});
  const Extent most = in.has(2) ? in.integer(2) : 0;
  const auto overlap = static_cast<float>(in.number(3, 0));
  const auto least_score = static_cast<float>(in.number(4, -HUGE_VAL));
  const bool is_centred = in.node.integer("center_point_box", 0) != 0;

  Index rows;
  for (Extent line = 0; count > 0 && line < shape[0] * shape[1]; ++line) {
    const auto [picture, label] = std::div(line, shape[1]);
    std::vector<std::pair<float, Extent>> candidates;
    for (Extent i = 0; const float score : in[1].elements<const float>().subspan(line * count, count)) {
      if (score > least_score) candidates.emplace_back(score, i);
      ++i;
    }
    std::ranges::sort(candidates, [](auto a, auto b) { return is_before(a, b, true); });
    std::vector<Corners> kept;
    for (auto next = candidates.begin(); next != candidates.end() && std::ssize(kept) < most; ++next) {
      const Corners box(boxes + (picture * count + next->second) * 4, is_centred);
      if (std::ranges::any_of(kept, [&](const Corners& better) { return box.overlaps(better, overlap); })) continue;
      kept.push_back(box);
      rows.insert(rows.end(), {picture, label, next->second});
    }
  }
  const Tensor y = in.make(ElementType::int64, {std::ssize(rows) / 3, 3});
  std::ranges::copy(rows, y.elements<Extent>().begin());
  return {y};
}

constexpr Table<Operator> kSelectionOperators{
    {"NonMaxSuppression", suppress, true}, {"NonZero", non_zero}, {"TopK", top_k}};

}  // namespace

std::span<const Operator> selection_operators() { return kSelectionOperators; }

}  // namespace tercel::cpu
