#pragma once

#include <string>

namespace tercel {

/// What this installation can do: the machine, and each back end, picture format and video support with its version
/// or the reason that it is missing.
std::string describe_installation();

/// Those that are converted, one on each line.
std::string list_paddle_operators();

}  // namespace tercel
