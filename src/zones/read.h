#pragma once

#include "tercel/zones.h"
#include "values/value.h"

namespace tercel {

/// From a map of names to zones, or from text as the public `read_zones` takes it.
std::vector<Zone> zones_from(const Value& value);

}  // namespace tercel
