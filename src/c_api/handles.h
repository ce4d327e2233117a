#pragma once

#include <memory>
#include <string>
#include <vector>

#include "tercel/c_api.h"
#include "tercel/model.h"

// NOLINTBEGIN(readability-identifier-naming): the names of the C API.

struct tercel_error {
  tercel::Error error;
};

struct tercel_model {
  tercel::Model model;
  std::optional<tercel::Performance> performance;  // If its options gave one. Otherwise each source decides.
};

struct tercel_results {
  tercel::Model model;
  std::stop_source stop;
  tercel::Results results;
};

struct tercel_result {
  tercel_result(tercel::Model source, tercel::Result found);

  tercel::Model model;  // For the names.
  tercel::Result result;
  std::vector<tercel_detection> detections;
  std::vector<std::vector<double>> numbers;  // That the detections point into.
  std::string json;
};

// NOLINTEND(readability-identifier-naming)
