#pragma once

#include "tercel/tracker.h"
#include "values/value.h"

namespace tercel {

/// `options` with what a map of the keys of a tracker's YAML changes. Throws an Error that names the key.
TrackerOptions with_keys(TrackerOptions options, const Value& keys);

}  // namespace tercel
