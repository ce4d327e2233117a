// Matrix products, a tile of `kTileRows` rows by one panel at a time.

struct InOrder {
  HWY_INLINE Extent operator[](Extent k) const { return k; }
};

/// Stores all the rows, one after another. `bias` may be null.
template <Extent kVectors, std::size_t kRows, class Offsets>
HWY_INLINE void sum_tile(const std::array<const float*, kRows>& left, Offsets offsets, const float* right, Extent depth,
                         const float* bias, float* sums) {
  std::array<std::array<Vector, kVectors>, kRows> totals;
  TERCEL_UNROLLED for (Extent v = 0; v < kVectors; ++v) {
    const Vector start = bias != nullptr ? load(bias + v * kLanes) : splat(0);
    TERCEL_UNROLLED for (auto& row : totals) row[v] = start;
  }
  _Pragma("GCC unroll 2") for (Extent k = 0; k < depth; ++k, right += kVectors * kLanes) {
    std::array<Vector, kVectors> weights;
    TERCEL_UNROLLED for (Extent v = 0; v < kVectors; ++v) weights[v] = load(right + v * kLanes);
    const Extent offset = offsets[k];
    TERCEL_UNROLLED for (std::size_t row = 0; row < kRows; ++row) {
      const Vector x = splat(left[row][offset]);
      TERCEL_UNROLLED for (Extent v = 0; v < kVectors; ++v) totals[row][v] = mul_add(x, weights[v], totals[row][v]);
    }
  }
  TERCEL_UNROLLED for (std::size_t row = 0; row < kRows; ++row) {
    TERCEL_UNROLLED for (Extent v = 0; v < kVectors; ++v) store(totals[row][v], sums + (row * kVectors + v) * kLanes);
  }
}

/// Calls `use` with the vectors that these columns of a panel take, as a constant.
template <Extent kVectors = kPanelVectors, class Use>
HWY_INLINE void with_vectors_for(Extent columns, Use use) {
  if constexpr (kVectors > 1) {
    if (columns <= (kVectors - 1) * kLanes) return with_vectors_for<kVectors - 1>(columns, use);
  }
  use(std::integral_constant<Extent, kVectors>());
}

/// Starts to bring floats into the second cache. They need not exist, which is why the arithmetic is not on pointers.
HWY_INLINE void prefetch(const float* base, Extent offset, Extent floats) {
  constexpr Extent kCacheLine = 16;  // Floats.
  for (Extent i = offset; i < offset + floats; i += kCacheLine)
    prefetch_address(reinterpret_cast<std::uintptr_t>(base) + static_cast<std::uintptr_t>(i) * sizeof(float));
}

/// Asks for what finishing these rows will touch. A panel at a time, that is an order which no CPU foresees.
HWY_INLINE void prefetch_places(const Product& product, Extent first, Extent end, Extent offset, Extent floats) {
  for (const ConstRows& rows : {ConstRows(product.out), product.finish.before, product.finish.after}) {
    for (Extent row = first; rows.data != nullptr && row < end; ++row) prefetch(rows[row], offset, floats);
  }
}

template <Extent kVectors, class Offsets>
HWY_NOINLINE void multiply_panel(const Product& product, Offsets offsets, Extent column) {
  constexpr Extent kWidth = kVectors * kLanes;
  constexpr Extent kRows = rows_of_tile(kVectors);
  constexpr Extent kTogether = 4 * kTileRows * (kPanelVectors / kVectors);  // Rows that are finished in one call.
  alignas(64) std::array<float, kTogether * kWidth> sums;
  const ConstRows left = product.left;
  const Extent rows = product.rows;
  const Extent depth = product.depth;
  const float* right = product.right + column * depth;
  const float* bias = product.finish.bias != nullptr ? product.finish.bias + column : nullptr;
  // Weights this large come from memory. Each tile asks for a share of the next panel.
  constexpr Extent kWeightsInCache = 64 << 10;
  const bool looks_ahead = depth * product.columns > kWeightsInCache && rows > 4 * kTileRows;
  const Extent share = looks_ahead ? divide_up(depth, divide_up(rows, kRows)) * kWidth : 0;
  Extent ahead = depth * kWidth;
  for (Extent first = 0; first < rows; first += kTogether) {
    const Extent count = std::min(kTogether, rows - first);
    for (Extent row = 0; row < count; row += kRows) {
      std::array<const float*, kRows> tile;  // The last one repeats a row.
      TERCEL_UNROLLED for (Extent i = 0; i < kRows; ++i) tile[i] = left[std::min(first + row + i, rows - 1)];
      prefetch_places(product, first + row, std::min(first + row + kRows, rows), column, kWidth);
      if (share > 0) prefetch(right, std::exchange(ahead, ahead + share), share);
      sum_tile<kVectors>(tile, offsets, right, depth, bias, &sums[row * kWidth]);
    }
    finish_sums({sums.data(), kWidth, first, count, column, std::min(kWidth, product.columns - column)}, product.finish,
                product.out);
  }
}

void multiply(const Product& product) {
  for (Extent column = 0; column < product.columns; column += kPanel) {
    with_vectors_for(product.columns - column, [&](auto vectors) {
      if (product.offsets != nullptr) return multiply_panel<vectors()>(product, product.offsets, column);
      multiply_panel<vectors()>(product, InOrder(), column);
    });
  }
}

double keep_busy(Extent rounds) {
  std::array<std::array<Vector, kPanelVectors>, kTileRows> totals;
  const auto for_each_total = [&](auto visit) TERCEL_INLINED {
    TERCEL_UNROLLED for (auto& row : totals) { TERCEL_UNROLLED for (auto& total : row) visit(total); }
  };
  float start = 0;
  for_each_total([&](Vector& total) TERCEL_INLINED { total = splat(++start); });
  const Vector factor = splat(1 / static_cast<float>(rounds));
  for (Extent round = 0; round < rounds; ++round)
    for_each_total([&](Vector& total) TERCEL_INLINED { total = mul_add(total, factor, factor); });
  Vector sum = splat(0);
  for_each_total([&](const Vector& total) TERCEL_INLINED { sum = sum + total; });
  // The sum is positive, and testing it keeps the loop.
  return sum_of_lanes(sum) > 0 ? 2.0 * static_cast<double>(rounds * kTileRows * kPanel) : 0;
}
