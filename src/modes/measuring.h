#pragma once

#include <nlohmann/json.hpp>

#include "modes/modes.h"

namespace tercel {

/// The figures of one row of benchmark.json, for the model under `settings.load`. Its memory is that of this process,
/// so each row needs a new one.
nlohmann::ordered_json measure_row(const Model& model, const Settings& settings, Console& console);

/// Prints the layers of Tercel's own back end, for one picture at a time, and gives that part of benchmark.json.
nlohmann::ordered_json measure_layers(const Model& model, Settings settings, Console& console);

}  // namespace tercel
