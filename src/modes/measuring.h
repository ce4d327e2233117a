#pragma once

#include <nlohmann/json.hpp>
#include <stop_token>

#include "keys/settings.h"
#include "publish/console.h"

namespace tercel {

/// What the keys of `benchmark` come to.
struct BenchmarkSettings {
  PredictSettings common;
  std::filesystem::path data;
  std::string split = "val";
  double seconds = 3;  ///< For each of latency and throughput.
  bool json = false;
};

/// The figures of one row of benchmark.json. Its memory is that of this process, so each row needs a new one.
nlohmann::ordered_json measure_setup(const BenchmarkSettings& settings, Console& console, const std::stop_token& stop);

}  // namespace tercel
