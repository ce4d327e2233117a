#pragma once

#include "keys/settings.h"
#include "sinks/console.h"

namespace tercel {

/// `serve`: answers requests until the console's stop, and then finishes those under way. The settings come from the
/// arguments. It lowers the process's limits on pixels, tiles and masks.
void serve(const Settings& settings, const Arguments& arguments, Console& console);

}  // namespace tercel
