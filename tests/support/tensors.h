#pragma once

#include <algorithm>
#include <vector>

#include "base/tensor.h"

namespace tercel::test {

using Rows = std::vector<std::vector<float>>;

inline Tensor filled(const Shape& shape, float value) {
  const Tensor tensor(ElementType::float32, shape);
  std::ranges::fill(tensor.elements<float>(), value);
  return tensor;
}

/// [count, values], with these rows first and zeros after them.
inline Tensor by_row(const Rows& rows, std::int64_t count) {
  const Tensor tensor = filled({count, std::ssize(rows.at(0))}, 0);
  for (std::int64_t i = 0; i < std::ssize(rows); ++i) std::ranges::copy(rows[i], tensor[i].elements<float>().begin());
  return tensor;
}

/// [values, count], as a raw head gives them.
inline Tensor by_column(const Rows& rows, std::int64_t count) {
  const Tensor tensor = filled({std::ssize(rows.at(0)), count}, 0);
  for (std::size_t i = 0; i < rows.size(); ++i) {
    for (std::size_t value = 0; value < rows[i].size(); ++value)
      tensor.elements<float>()[value * count + i] = rows[i][value];
  }
  return tensor;
}

}  // namespace tercel::test
