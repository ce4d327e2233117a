#pragma once

#include "backends/backend.h"

namespace tercel {

/// Tercel's own back end for the CPU, which runs the plans of `cpu`. It takes `ModelContent::graph`.
const Backend& own_backend();

/// Whether the CPU has Intel's AMX.
bool cpu_has_tiles();

}  // namespace tercel
