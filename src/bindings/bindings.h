#pragma once

#include <nanobind/nanobind.h>

#include "tercel/error.h"

// The parts of `tercel._core`, which only python/tercel uses. python/tercel/_core.pyi gives their types.

namespace tercel::python {

namespace nb = nanobind;

void bind_interpreter(nb::module_& module);
void bind_results(nb::module_& module);
void bind_tracker(nb::module_& module);
void bind_session(nb::module_& module);
void bind_backend(nb::module_& module);
void bind_geometry(nb::module_& module);

/// An instance of one of the classes of python/tercel/_errors.py.
nb::object to_exception(const Error& error);

}  // namespace tercel::python
