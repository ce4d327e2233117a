#pragma once

#include <memory>
#include <string>
#include <vector>

#include "publish/predictors.h"
#include "tercel/c_api.h"

// NOLINTBEGIN(readability-identifier-naming): the names of the C API.

struct tercel_error {
  tercel::Error error;
};

struct tercel_model {
  std::shared_ptr<const tercel::Predictors> predictors;
};

struct tercel_results {
  std::shared_ptr<const tercel::Predictors> predictors;
  std::stop_source stop;
  std::optional<tercel::Run> run;
};

struct tercel_result {
  tercel_result(std::shared_ptr<const tercel::Predictors> source, tercel::Result found);

  std::shared_ptr<const tercel::Predictors> predictors;  // For the names.
  tercel::Result result;
  std::vector<tercel_detection> detections;
  std::vector<std::vector<double>> numbers;  // That the detections point into.
  std::string json;
};

// NOLINTEND(readability-identifier-naming)
