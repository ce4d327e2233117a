#include "cpu/layers/panels.h"

#include <algorithm>
#include <numeric>

#include "base/memory.h"

namespace tercel::cpu {

void pack_panels(const Kernels& kernels, MatrixView from, Extent depth, Extent columns, float* to) {
  for (Extent first = 0; first < columns; first += kernels.panel) {
    const Extent count = std::min(kernels.panel, columns - first);
    const Extent width = round_up(count, kernels.lanes);
    const float* start = from.data + first * from.column_step;
    if (count < width) std::fill_n(to, depth * width, 0);
    if (from.column_step == 1) {
      for (Extent k = 0; k < depth; ++k) std::copy_n(start + k * from.row_step, count, to + k * width);
    } else {
      kernels.transpose({start, from.column_step}, {to, width}, count, depth);
    }
    to += depth * width;
  }
}

std::shared_ptr<float> allocate_weights(const Shape& shape) {
  return std::reinterpret_pointer_cast<float>(allocate_pages(Tensor::byte_size(ElementType::float32, shape)));
}

Blocking::Blocking(const Kernels& kernels, Extent rows, Extent most_rows, Extent columns, int threads)
    : rows_(rows),
      columns_(columns),
      panel_(kernels.panel),
      tiles_(divide_up(rows, kTileRows)),
      blocks_(divide_up(rows, most_rows)) {
  constexpr Extent kTasksPerThread = 4;  // So that one which ends last holds up little.
  const Extent wanted = kTasksPerThread * threads;
  if (threads == 1 || blocks_ >= wanted) return;
  // Parts come first: each reads only its own weights, while each further block reads them all again.
  const Extent panels = divide_up(columns, panel_);
  parts_ = std::min(panels, threads / std::gcd<Extent>(blocks_, threads));
  if (count() % threads != 0) blocks_ = std::min(tiles_, round_up(blocks_, divide_up(threads, parts_)));
}

Blocking::Block Blocking::operator[](Extent task) const {
  const auto [block, part] = std::div(task, parts_);
  const auto row_at = [&](Extent index) { return std::min(rows_, tiles_ * index / blocks_ * kTileRows); };
  const auto column_at = [&](Extent index) {
    return std::min(columns_, divide_up(columns_, panel_) * index / parts_ * panel_);
  };
  return {row_at(block), row_at(block + 1) - row_at(block), column_at(part), column_at(part + 1) - column_at(part)};
}

Extent rows_in_cache(Extent depth) {
  constexpr Extent kFloats = 32 << 10;  // A quarter of the smallest second cache of today's CPUs.
  return kTileRows * std::clamp<Extent>(kFloats / kTileRows / std::max<Extent>(depth, 1), 8, 16);
}

}  // namespace tercel::cpu
