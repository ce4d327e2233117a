#pragma once

#include <string_view>

#include "tercel/api.h"

namespace tercel {

/// The library's version, as "major.minor.patch".
TERCEL_API std::string_view version();

}  // namespace tercel
