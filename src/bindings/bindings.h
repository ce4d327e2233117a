#pragma once

#include <nanobind/nanobind.h>

#include "tercel/error.h"

// The parts of `tercel._core`, which only python/tercel uses. python/tercel/_core.pyi gives their types.

namespace tercel {
class Model;
struct Validated;
}  // namespace tercel

namespace tercel::python {

namespace nb = nanobind;

void bind_interpreter(nb::module_& module);
void bind_results(nb::module_& module);
void bind_tracker(nb::module_& module);
void bind_output(nb::module_& module);
void bind_canvas(nb::module_& module);
void bind_model(nb::module_& module);
void bind_backend(nb::module_& module);
void bind_geometry(nb::module_& module);

/// What python/tercel/_metrics.py makes its objects from.
nb::dict to_metrics(const Validated& outcome, const Model& model);

/// A `Backend`, for the network of a model that is open.
nb::object network_of(const Model& model);

/// An instance of one of the classes of python/tercel/_errors.py.
nb::object to_exception(const Error& error);

}  // namespace tercel::python
