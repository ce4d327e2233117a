#pragma once

#include "bindings/convert.h"
#include "modes/val.h"

namespace tercel::python {

/// What python/tercel/_metrics.py makes its objects from.
nb::dict to_metrics(const Validated& outcome);

/// Milliseconds, under Ultralytics' names.
nb::dict to_speeds(const Speed& speed);

}  // namespace tercel::python
