#pragma once

#include <gtest/gtest.h>
#include <hwy/targets.h>

namespace tercel::test {

/// Runs a test once for each instruction set that the kernels were built for and this CPU has.
inline void for_each_instruction_set(auto test) {
#ifdef HWY_COMPILE_ONLY_STATIC
  test();
#else
  for (const auto target : hwy::SupportedAndGeneratedTargets()) {
    SCOPED_TRACE(hwy::TargetName(target));
    hwy::SetSupportedTargetsForTest(target);
    test();
  }
  hwy::SetSupportedTargetsForTest(0);
#endif
}

}  // namespace tercel::test
