#include "cpu/kernel_sets.h"

#include <hwy/targets.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <numbers>
#include <numeric>
#include <utility>

#include "cpu/kernels/unrolled.h"

namespace tercel::cpu {
namespace {

// In place of cpu/kernels/vectors.h.

constexpr Extent kLanes = 16;
constexpr Extent kPanelVectors = 4;
constexpr Extent kSquare = 1;

struct Vector : std::array<float, kLanes> {};

template <class Function>
HWY_NOINLINE Vector each(const Vector& a, const Vector& b, Function function) {
  Vector result{};
  std::ranges::transform(a, b, result.begin(), function);
  return result;
}

HWY_NOINLINE Vector load_first(const float* from, Extent count) {
  Vector x{};
  std::copy_n(from, count, x.begin());
  return x;
}

HWY_NOINLINE Vector splat(float value) {
  Vector x{};
  x.fill(value);
  return x;
}

HWY_NOINLINE void store_first(const Vector& x, float* to, Extent count) { std::copy_n(x.begin(), count, to); }
Vector load(const float* from) { return load_first(from, kLanes); }
void store(const Vector& x, float* to) { store_first(x, to, kLanes); }

HWY_NOINLINE Vector load_first(const std::uint8_t* from, Extent count) {
  Vector x{};
  std::copy_n(from, count, x.begin());
  return x;
}

HWY_NOINLINE void store_first(const Vector& x, std::uint8_t* to, Extent count) {
  std::transform(x.begin(), x.begin() + count, to, [](float value) { return std::bit_cast<std::uint32_t>(value); });
}

Vector load(const std::uint8_t* from) { return load_first(from, kLanes); }
void store(const Vector& x, std::uint8_t* to) { store_first(x, to, kLanes); }
Vector operator+(const Vector& a, const Vector& b) { return each(a, b, std::plus()); }
Vector operator-(const Vector& a, const Vector& b) { return each(a, b, std::minus()); }
Vector operator*(const Vector& a, const Vector& b) { return each(a, b, std::multiplies()); }
Vector operator/(const Vector& a, const Vector& b) { return each(a, b, std::divides()); }
HWY_NOINLINE Vector mul_add(const Vector& a, const Vector& b, const Vector& c) { return a * b + c; }
Vector larger(const Vector& a, const Vector& b) {
  return each(a, b, [](float x, float y) { return x > y ? x : y; });
}
Vector smaller(const Vector& a, const Vector& b) {
  return each(a, b, [](float x, float y) { return x < y ? x : y; });
}
Vector absolute(const Vector& a) {
  return each(a, a, [](float x, float /*same*/) { return std::abs(x); });
}
float sum_of_lanes(const Vector& x) { return std::reduce(x.begin(), x.end()); }
float largest_lane(const Vector& x) { return std::ranges::max(x); }
void transpose_square(const float* from, Extent /*from_pitch*/, float* to, Extent /*to_pitch*/) { *to = *from; }

Vector exponent_from_bits(const Vector& a) {
  return each(a, a,
              [](float x, float /*same*/) { return std::bit_cast<float>(std::bit_cast<std::uint32_t>(x) << 23U); });
}

// Speed does not matter here, and these would make the file take minutes to compile.
#undef HWY_INLINE
#define HWY_INLINE inline
#undef TERCEL_UNROLLED
#define TERCEL_UNROLLED
#undef TERCEL_INLINED
#define TERCEL_INLINED
#include "cpu/kernels/table.h"

}  // namespace

const Kernels& wide_kernels() {
  static constexpr Kernels kKernels = kernels_named("wide");
  return kKernels;
}

std::vector<const Kernels*> kernel_sets() {
  std::vector<const Kernels*> sets{&wide_kernels(), &best_kernels()};
#ifndef HWY_COMPILE_ONLY_STATIC
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    hwy::GetChosenTarget().Update(target);
    if (std::ranges::count(sets, &best_kernels()) == 0) sets.push_back(&best_kernels());
  }
  hwy::SetSupportedTargetsForTest(0);
#endif
  return sets;
}

}  // namespace tercel::cpu
