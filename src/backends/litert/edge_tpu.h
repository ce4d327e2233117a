#pragma once

#include <string>
#include <vector>

#include "backends/litert/api.h"

namespace tercel::litert {

/// "tpu:0" and so on. Empty without a libedgetpu that fits.
std::vector<std::string> edge_tpus();

/// Opens a device, and offers its delegate to the one model that this thread compiles next in the environment.
void attach_edge_tpu(Environment* environment, int index);

}  // namespace tercel::litert
