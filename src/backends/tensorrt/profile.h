#pragma once

#include <map>
#include <string>

#include "backends/engine_options.h"
#include "graph/graph.h"

namespace tercel::tensorrt {

/// By input: for each that has an open size, and for each whose values were stated.
using Profile = std::map<std::string, ShapeRange>;

/// All three corners satisfy what shape inference requires of the inputs. Throws an Error of kind `argument` if an
/// open size is neither a batch nor a picture's side and was not stated, or if what was stated does not fit.
Profile plan_profile(const GraphModel& model, const EngineOptions& options);

}  // namespace tercel::tensorrt
