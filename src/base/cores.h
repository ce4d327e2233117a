#pragma once

namespace tercel {

/// The cores that this process may use: those of its affinity mask, within its container's quota. At least 1.
int available_cores();

}  // namespace tercel
