#pragma once

#include <stop_token>
#include <string>

#include "keys/arguments.h"
#include "pipeline/locate.h"
#include "publish/console.h"

namespace tercel {

struct Benchmarked {
  std::string report;      ///< The text of benchmark.json.
  std::size_t failed = 0;  ///< Rows.
};

/// The `benchmark` mode: a row for each back end and precision that runs the model.
Benchmarked run_benchmark(const Arguments& arguments, Console& console, const std::stop_token& stop,
                          const Locator& locate = locate_model);

std::string describe_benchmark_keys();

}  // namespace tercel
