#pragma once

#include <memory>
#include <string>
#include <vector>

#include "tercel/c_api.h"
#include "tercel/model.h"
#include "tercel/output.h"
#include "tercel/video_writer.h"

// NOLINTBEGIN(readability-identifier-naming): the names of the C API.

struct tercel_error {
  tercel::Error error;
};

struct tercel_model {
  tercel::Model model;
  std::optional<tercel::Performance> performance;  // If its options gave one. Otherwise each source decides.
};

/// How a call's results are drawn.
struct tercel_style {
  tercel::DrawOptions drawing;
  bool is_blurred = false;
};

struct tercel_results {
  tercel::Model model;
  tercel_style style;
  std::stop_source stop;
  tercel::Results results;
};

struct tercel_result {
  tercel_result(tercel::Model source, tercel::Result found, tercel_style of_call);

  tercel::Model model;  // For the names.
  tercel::Result result;
  tercel_style style;
  std::vector<tercel_detection> detections;
  std::vector<std::vector<double>> numbers;  // That the detections point into.
  std::string json;
};

struct tercel_picture {
  tercel::Image image;
};

struct tercel_video {
  tercel::VideoWriter writer;
};

// NOLINTEND(readability-identifier-naming)
