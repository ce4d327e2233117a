#include "tasks/kernels.h"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "tasks/kernels.cpp"
#include <hwy/foreach_target.h>  // Includes this file once for each instruction set.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tercel::kernels::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

// The scan is bound by memory. Four rows at a time are few enough streams for the prefetcher, and since almost no
// value passes, one well-predicted branch replaces a running maximum. A NaN passes no comparison.
void mark_columns_above(const float* matrix, std::size_t rows, std::size_t columns, float threshold,
                        std::uint8_t* marks) {
  const hn::ScalableTag<float> d;
  const auto limit = hn::Set(d, threshold);
  for (std::size_t row = 0; row < rows; row += 4) {
    const auto line = [&](std::size_t k) { return matrix + std::min(row + k, rows - 1) * columns; };
    const float* a = line(0);
    const float* b = line(1);
    const float* c = line(2);
    const float* e = line(3);
    const auto mark = [&](std::size_t begin, std::size_t end) {
      for (std::size_t i = begin; i < end; ++i) {
        if (a[i] > threshold || b[i] > threshold || c[i] > threshold || e[i] > threshold) marks[i] = 1;
      }
    };
    std::size_t i = 0;
    for (; i + hn::Lanes(d) <= columns; i += hn::Lanes(d)) {
      const auto first = hn::Or(hn::Gt(hn::LoadU(d, a + i), limit), hn::Gt(hn::LoadU(d, b + i), limit));
      const auto second = hn::Or(hn::Gt(hn::LoadU(d, c + i), limit), hn::Gt(hn::LoadU(d, e + i), limit));
      if (HWY_UNLIKELY(!hn::AllFalse(d, hn::Or(first, second)))) mark(i, i + hn::Lanes(d));
    }
    mark(i, columns);
  }
}

template <class Lanes>
void sum_in_vectors(Lanes d, const float* rows, std::size_t stride, const float* weights, std::size_t terms,
                    std::size_t count, float* out) {
  for (std::size_t start = 0; start < count; start += hn::Lanes(d)) {
    const std::size_t i = std::min(start, count - hn::Lanes(d));  // The last vector overlaps the one before.
    auto sum = hn::Zero(d);
    for (std::size_t k = 0; k < terms; ++k) {
      sum = hn::MulAdd(hn::Set(d, weights[k]), hn::LoadU(d, rows + k * stride + i), sum);
    }
    hn::StoreU(sum, d, out + i);
  }
}

// Narrow rows also go through vectors, so that a sum rounds the same way at any width.
void weighted_sum(const float* rows, std::size_t stride, const float* weights, std::size_t terms, std::size_t count,
                  float* out) {
  const hn::ScalableTag<float> wide;
  const hn::CappedTag<float, 4> narrow;
  if (count >= hn::Lanes(wide)) return sum_in_vectors(wide, rows, stride, weights, terms, count, out);
  if (count >= hn::Lanes(narrow)) return sum_in_vectors(narrow, rows, stride, weights, terms, count, out);
  sum_in_vectors(hn::CappedTag<float, 1>(), rows, stride, weights, terms, count, out);
}

}  // namespace
}  // namespace tercel::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tercel::kernels {

HWY_EXPORT(mark_columns_above);
HWY_EXPORT(weighted_sum);

std::vector<std::uint32_t> columns_above(const float* matrix, std::size_t rows, std::size_t columns, float threshold) {
  std::vector<std::uint8_t> marks(columns);
  HWY_DYNAMIC_DISPATCH(mark_columns_above)(matrix, rows, columns, threshold, marks.data());
  std::vector<std::uint32_t> found;
  for (std::size_t i = 0; i < columns; ++i) {
    if (marks[i] != 0) found.push_back(static_cast<std::uint32_t>(i));
  }
  return found;
}

void weighted_sum(const float* rows, std::size_t stride, const float* weights, std::size_t terms, std::size_t count,
                  float* out) {
  HWY_DYNAMIC_DISPATCH(weighted_sum)(rows, stride, weights, terms, count, out);
}

}  // namespace tercel::kernels
#endif
