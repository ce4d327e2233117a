#pragma once

#include "bindings/convert.h"
#include "pipeline/locate.h"

namespace tercel::python {

/// A `_core.Backend` for the model that the keys name, as `locate` gives it.
nb::object load_network(const nb::dict& keys, const Locator& locate);

}  // namespace tercel::python
