#pragma once

#include <map>
#include <string>

#include "keys/arguments.h"

namespace tercel {

using JobKeys = std::map<std::string, std::string, std::less<>>;

/// The keys that can change a result, each in one spelling.
JobKeys deciding_keys(const Arguments& arguments);

}  // namespace tercel
