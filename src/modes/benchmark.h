#pragma once

#include <stop_token>
#include <string>

#include "modes/arguments.h"
#include "modes/console.h"

namespace tercel {

/// The `benchmark` mode: a row for each back end and precision that runs the model. Returns how many failed.
std::size_t run_benchmark(const Arguments& arguments, Console& console, const std::stop_token& stop);

std::string describe_benchmark_keys();

}  // namespace tercel
