#pragma once

#include <string>

namespace tercel {

/// What this installation can do: the machine, and each back end, picture format and video support with its version
/// or the reason that it is missing.
std::string describe_installation();

}  // namespace tercel
