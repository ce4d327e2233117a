#include "cpu/kernels/kernels.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <numbers>
#include <utility>

#include "cpu/kernels/unrolled.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/kernels/kernels.cpp"
#include <hwy/foreach_target.h>  // Includes this file once for each instruction set.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tercel::cpu::HWY_NAMESPACE {
namespace {

#include "cpu/kernels/vectors.h"
// After the one above.
#include "cpu/kernels/table.h"

const Kernels* own_kernels() {
  static const Kernels kernels = kernels_named(hwy::TargetName(HWY_TARGET));
  return &kernels;
}

}  // namespace
}  // namespace tercel::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tercel::cpu {

HWY_EXPORT(own_kernels);

const Kernels& best_kernels() { return *HWY_DYNAMIC_DISPATCH(own_kernels)(); }

}  // namespace tercel::cpu
#endif
