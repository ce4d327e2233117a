// The dot products of 64-bit Arm. Highway 1.0.3 has none of these instructions.

#include <arm_neon.h>

#include <array>
#include <cstring>
#include <utility>

#include "base/instructions.h"
#include "cpu/kernels/dots.h"
#include "cpu/kernels/unrolled.h"

namespace tercel::cpu {
namespace {

constexpr Extent kLanes = 4;
constexpr Extent kPanelVectors = 4;
using Words [[gnu::vector_size(16)]] = std::int32_t;
using Floats [[gnu::vector_size(16)]] = float;
using Totals = Words;

namespace neon {
inline void accumulate(Totals& total, Words x, Words weights) {
  const int16x8_t low = vmull_s8(vget_low_s8(int8x16_t(x)), vget_low_s8(int8x16_t(weights)));
  const int16x8_t high = vmull_high_s8(int8x16_t(x), int8x16_t(weights));
  total += Words(vpaddq_s32(vpaddlq_s16(low), vpaddlq_s16(high)));
}
#include "cpu/kernels/dot_loops.h"
}  // namespace neon

namespace dot {
/// In assembly, since the intrinsic would need the whole file to be compiled for a later architecture.
inline void accumulate(Totals& total, Words x, Words weights) {
  asm(".arch armv8.2-a+dotprod\n sdot %0.4s, %1.16b, %2.16b" : "+w"(total) : "w"(x), "w"(weights));
}
#include "cpu/kernels/dot_loops.h"  // NOLINT(readability-duplicate-include)
}  // namespace dot

}  // namespace

std::span<const DotKernels> dot_kernels() {
  static constexpr std::array kAll{dot::kernels_named("NEON dot", WordFormat::signed_bytes, 4),
                                   neon::kernels_named("NEON", WordFormat::signed_bytes, 1)};
  return std::span(kAll).subspan(has_neon_dot_products() ? 0 : 1);
}

const DotKernels* best_dot_kernels(bool takes_codes, bool /*may_use_tiles*/) {
  return takes_codes ? &dot_kernels().front() : nullptr;
}

}  // namespace tercel::cpu
