// The loops of a DotKernels' `sum`. It has no guard and includes nothing. Each instruction set includes it in a
// namespace that has `kLanes`, `kPanelVectors`, vectors of `Words`, `Floats` and `Totals`, and `accumulate`.

template <class Vector, class Element>
[[gnu::always_inline]] inline Vector load(const Element* from) {
  Vector loaded;
  std::memcpy(&loaded, from, sizeof loaded);
  return loaded;
}

template <Extent kVectors>
void sum_in_tiles(const Dots& given) {
  constexpr Extent kRows = rows_of_tile(kVectors);
  constexpr Extent kWidth = kVectors * kLanes;
  const Dots job = given;  // A copy, which no store can change.
  std::uintptr_t ahead = job.ahead;
  for (Extent first = 0; first < job.rows; first += kRows) {
    std::array<const Word*, kRows> left;
    std::array<std::array<Totals, kVectors>, kRows> totals;
    TERCEL_UNROLLED for (Extent row = 0; row < kRows; ++row) {
      left[row] = job.left + job.starts[first + row];
      TERCEL_UNROLLED for (Extent v = 0; v < kVectors; ++v) totals[row][v] = load<Totals>(job.origins + v * kLanes);
    }

    const Word* right = job.right;
    for (const Extent offset : job.offsets) {
      prefetch_address(std::exchange(ahead, ahead + job.ahead_step));
      std::array<Words, kVectors> weights;
      TERCEL_UNROLLED for (Words& each : weights) each = load<Words>(std::exchange(right, right + kLanes));
      TERCEL_UNROLLED for (Extent row = 0; row < kRows; ++row) {
        const Words x = Words{} + load<std::int32_t>(left[row] + offset);
        TERCEL_UNROLLED for (Extent v = 0; v < kVectors; ++v) accumulate(totals[row][v], x, weights[v]);
      }
    }

    TERCEL_UNROLLED for (Extent v = 0; v < kVectors; ++v) {
      const auto scale = load<Floats>(job.scales + v * kLanes);
      const auto bias = load<Floats>(job.bias + v * kLanes);
      TERCEL_UNROLLED for (Extent row = 0; row < kRows; ++row) {
        const Floats result = __builtin_convertvector(totals[row][v], Floats) * scale + bias;
        std::memcpy(job.sums + (first + row) * kWidth + v * kLanes, &result, sizeof result);
      }
    }
  }
}

template <Extent kVectors = kPanelVectors>
void sum(const Dots& job) {
  if constexpr (kVectors > 1) {
    if (job.width < kVectors * kLanes) return sum<kVectors - 1>(job);
  }
  sum_in_tiles<kVectors>(job);
}

constexpr DotKernels kernels_named(std::string_view name, WordFormat format, Extent speed) {
  return {name, format, kLanes, kPanelVectors * kLanes, speed, sum<>};
}
