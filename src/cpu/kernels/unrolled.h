#pragma once

#include <cstring>
#include <utility>

#include "cpu/extent.h"

// Arrays of vectors stay in registers only if their loops are unrolled, and the lambdas that use them inlined.
#define TERCEL_UNROLLED _Pragma("GCC unroll 16")
#define TERCEL_INLINED __attribute__((always_inline))

namespace tercel::cpu {

/// Starts to bring a line into the second cache. It need not exist, which is why this takes no pointer.
TERCEL_INLINED inline void prefetch_address(std::uintptr_t address) {
  __builtin_prefetch(reinterpret_cast<const void*>(address), 0, 2);  // NOLINT(performance-no-int-to-ptr)
}

/// Fewer than `kLimit` elements, which is a power of two. Pieces of fixed sizes need no call.
template <Extent kLimit, class Element>
TERCEL_INLINED inline void copy_few(const Element* from, Extent count, Element* to) {
  TERCEL_UNROLLED for (Extent piece = kLimit / 2; piece > 0; piece /= 2) {
    if ((count & piece) == 0) continue;
    std::memcpy(std::exchange(to, to + piece), std::exchange(from, from + piece), piece * sizeof(Element));
  }
}

}  // namespace tercel::cpu
