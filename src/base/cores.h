#pragma once

#include <string>

namespace tercel {

/// The cores that this process may use: those of its affinity mask, within its container's quota. At least 1.
int available_cores();

/// The CPU's model and features, for telling one machine from another. Empty if the system does not say.
const std::string& cpu_identity();

}  // namespace tercel
