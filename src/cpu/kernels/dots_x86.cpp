// The dot products of x86-64. Highway 1.0.3 has none of these instructions.

#include <hwy/base.h>
#include <immintrin.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "base/instructions.h"
#include "cpu/kernels/dots.h"
#include "cpu/kernels/unrolled.h"

namespace tercel::cpu {
namespace {

// VNNI's instructions are written in assembly, since GCC 12 copies the sums around their intrinsics.

namespace sse2 {
constexpr Extent kLanes = 4;
constexpr Extent kPanelVectors = 2;
using Words [[gnu::vector_size(16)]] = std::int32_t;
using Floats [[gnu::vector_size(16)]] = float;
using Totals = Words;
inline void accumulate(Totals& total, Words x, Words weights) {
  total += Words(_mm_madd_epi16(__m128i(x), __m128i(weights)));
}
#include "cpu/kernels/dot_loops.h"
}  // namespace sse2

HWY_PUSH_ATTRIBUTES("avx2")
namespace ymm {
constexpr Extent kLanes = 8;
constexpr Extent kPanelVectors = 2;
using Words [[gnu::vector_size(32)]] = std::int32_t;
using Floats [[gnu::vector_size(32)]] = float;
using Totals = Words;

/// Bytes would need `vpmaddubsw`, whose sums saturate.
namespace avx2 {
inline void accumulate(Totals& total, Words x, Words weights) {
  total += Words(_mm256_madd_epi16(__m256i(x), __m256i(weights)));
}
#include "cpu/kernels/dot_loops.h"  // NOLINT(readability-duplicate-include)
}  // namespace avx2

namespace vnni {
inline void accumulate(Totals& total, Words x, Words weights) {
  asm("%{vex%} vpdpbusd %2, %1, %0" : "+x"(total) : "x"(x), "x"(weights));
}
#include "cpu/kernels/dot_loops.h"  // NOLINT(readability-duplicate-include)
}  // namespace vnni
}  // namespace ymm
HWY_POP_ATTRIBUTES

HWY_PUSH_ATTRIBUTES("avx512f,avx512bw")
namespace zmm {
constexpr Extent kLanes = 16;
constexpr Extent kPanelVectors = 4;
using Words [[gnu::vector_size(64)]] = std::int32_t;
using Floats [[gnu::vector_size(64)]] = float;

namespace avx512 {
using Totals = Words;
inline void accumulate(Totals& total, Words x, Words weights) {
  total += Words(_mm512_madd_epi16(__m512i(x), __m512i(weights)));
}
#include "cpu/kernels/dot_loops.h"  // NOLINT(readability-duplicate-include)
}  // namespace avx512

namespace vnni {
using Totals = Words;
inline void accumulate(Totals& total, Words x, Words weights) {
  asm("vpdpbusd %2, %1, %0" : "+v"(total) : "v"(x), "v"(weights));
}
#include "cpu/kernels/dot_loops.h"  // NOLINT(readability-duplicate-include)
}  // namespace vnni

namespace bf16 {
using Totals = Floats;
inline void accumulate(Totals& total, Words x, Words weights) {
  asm("vdpbf16ps %2, %1, %0" : "+v"(total) : "v"(x), "v"(weights));
}
#include "cpu/kernels/dot_loops.h"  // NOLINT(readability-duplicate-include)

void shorten(ConstRows in, Word* out, Extent pitch, Extent rows, Extent columns) {
  const auto first = [](Extent count) { return static_cast<__mmask16>((1U << std::clamp<Extent>(count, 0, 16)) - 1); };
  for (Extent row = 0; row < rows; ++row, out += pitch) {
    for (Extent column = 0; column < columns; column += 2 * kLanes) {
      const Extent rest = columns - column;
      const __m512 low = _mm512_maskz_loadu_ps(first(rest), in[row] + column);
      const __m512 high = _mm512_maskz_loadu_ps(first(rest - kLanes), in[row] + column + std::min(rest, kLanes));
      __m512i pairs;
      asm("vcvtne2ps2bf16 %1, %2, %0" : "=v"(pairs) : "v"(low), "v"(high));
      _mm512_mask_storeu_epi32(out + column / 2, first(divide_up(rest, 2)), pairs);
    }
  }
}
}  // namespace bf16
}  // namespace zmm
HWY_POP_ATTRIBUTES

}  // namespace
}  // namespace tercel::cpu

HWY_PUSH_ATTRIBUTES("avx512f,avx512bw")
#include "cpu/kernels/dot_tiles.h"
HWY_POP_ATTRIBUTES

namespace tercel::cpu {
namespace {

/// The instructions of AMX, for sums of integers or of floats.
template <class Sum>
struct TileUnit {
  using Total = Sum;

  /// What `ldtilecfg` reads.
  struct alignas(64) Configuration {
    std::uint8_t palette = 1;
    std::array<std::uint8_t, 15> reserved{};
    std::array<std::uint16_t, 16> row_bytes{64, 64, 64, 64, 64, 64, 64, 64};
    std::array<std::uint8_t, 16> rows{16, 16, 16, 16, 16, 16, 16, 16};
  };

  TileUnit() {
    static constexpr Configuration kWholeTiles;
    asm volatile("ldtilecfg %0" : : "m"(kWholeTiles));
  }
  TileUnit(const TileUnit&) = delete;
  TileUnit& operator=(const TileUnit&) = delete;
  ~TileUnit() { asm volatile("tilerelease"); }

  template <int kTile>
  void load(const void* from, Extent pitch) {
    asm volatile("tileloadd (%0,%1,4), %%tmm%c2" : : "r"(from), "r"(pitch), "i"(kTile) : "memory");
  }

  template <int kTile>
  void store(void* to, Extent pitch) {
    asm volatile("tilestored %%tmm%c2, (%0,%1,4)" : : "r"(to), "r"(pitch), "i"(kTile) : "memory");
  }

  template <int kSums, int kLeft, int kRight>
  void multiply() {
    if constexpr (std::is_integral_v<Total>) {  // NOLINT(bugprone-branch-clone): it does not compare the instructions.
      asm volatile("tdpbusd %%tmm%c2, %%tmm%c1, %%tmm%c0" : : "i"(kSums), "i"(kLeft), "i"(kRight));
    } else {
      asm volatile("tdpbf16ps %%tmm%c2, %%tmm%c1, %%tmm%c0" : : "i"(kSums), "i"(kLeft), "i"(kRight));
    }
  }
};

template <class Total>
constexpr DotKernels on_tiles(WordFormat format, Extent speed) {
  return {"AMX",     format, kTileSide, 4 * kTileSide, speed, TiledDots<TileUnit<Total>>::sum, zmm::bf16::shorten,
          kTileSide, true};
}

std::vector<DotKernels> supported_kernels() {
  using enum WordFormat;
  std::vector<DotKernels> all;
  if (__builtin_cpu_supports("amx-int8") && __builtin_cpu_supports("amx-bf16") && __builtin_cpu_supports("avx512bf16"))
    all = {on_tiles<std::int32_t>(unsigned_bytes, 16), on_tiles<float>(bfloats, 8)};
  // On Intel's CPUs this instruction is slower than float32.
  if (__builtin_cpu_supports("avx512bf16") && __builtin_cpu_is("amd"))
    all.emplace_back(zmm::bf16::kernels_named("AVX-512 BF16", bfloats, 2)).shorten = zmm::bf16::shorten;
  if (__builtin_cpu_supports("avx512vnni")) all.push_back(zmm::vnni::kernels_named("AVX-512 VNNI", unsigned_bytes, 4));
  if (__builtin_cpu_supports("avxvnni")) all.push_back(ymm::vnni::kernels_named("AVX VNNI", unsigned_bytes, 4));
  if (__builtin_cpu_supports("avx512bw")) all.push_back(zmm::avx512::kernels_named("AVX-512", shorts, 2));
  if (__builtin_cpu_supports("avx2")) all.push_back(ymm::avx2::kernels_named("AVX2", shorts, 2));
  all.push_back(sse2::kernels_named("SSE2", shorts, 2));
  return all;
}

}  // namespace

std::span<const DotKernels> dot_kernels() {
  static const std::vector<DotKernels> all = supported_kernels();
  return all;
}

const DotKernels* best_dot_kernels(bool takes_codes, bool may_use_tiles) {
  for (const DotKernels& kernels : dot_kernels()) {
    if (kernels.takes_codes() == takes_codes && (!kernels.uses_tiles || (may_use_tiles && are_amx_tiles_granted())))
      return &kernels;
  }
  return nullptr;
}

}  // namespace tercel::cpu
