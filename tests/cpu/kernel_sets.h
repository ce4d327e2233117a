#pragma once

#include <vector>

#include "cpu/kernels/kernels.h"

namespace tercel::cpu {

/// The kernels with AVX-512's 16 lanes and panels of 64, in plain loops, so that those shapes are tested on any CPU.
const Kernels& wide_kernels();

/// Those, and the kernels for each instruction set that this CPU has.
std::vector<const Kernels*> kernel_sets();

}  // namespace tercel::cpu
