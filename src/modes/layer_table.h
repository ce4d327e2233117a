#pragma once

#include <nlohmann/json.hpp>

#include "backends/backend.h"
#include "sinks/console.h"

namespace tercel {

/// Prints a line for each layer, with its share of what these threads can do at most, which it measures. Gives the same
/// for benchmark.json.
nlohmann::ordered_json report_layers(std::span<const LayerCost> layers, int threads, Console& console);

}  // namespace tercel
