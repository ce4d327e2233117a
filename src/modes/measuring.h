#pragma once

#include <nlohmann/json.hpp>

#include "modes/modes.h"

namespace tercel {

/// The figures of one row of benchmark.json, for the model under `settings.load`. Its memory is that of this process,
/// so each row needs a new one.
nlohmann::ordered_json measure_row(const Model& model, const Settings& settings, Console& console);

}  // namespace tercel
