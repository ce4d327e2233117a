#pragma once

#include <array>
#include <string_view>

#include "base/file.h"
#include "graph/graph.h"
#include "spec/model_info.h"

// How a Paddle model, or its conversion to ONNX, is fed and read.

namespace tercel::paddle {

/// Of PaddleX, PaddleDetection and PaddleSeg.
inline constexpr auto kConfigNames = std::to_array<std::string_view>({"inference.yml", "infer_cfg.yml", "deploy.yaml"});

struct Subject {
  const GraphModel& model;
  fs::path file;  ///< Empty if it is in memory.
  bool is_for_ocr = false;
  Shape declared_input;  ///< Where the program says more than the graph, which leaves a legacy one's sizes open.
};

/// By the name that Paddle2ONNX or Tercel gave its graph.
bool is_from_paddle(const GraphModel& model);

/// Completes the metadata from the YAML beside the file, or else with what is usual for such a graph, and from a list
/// of labels or a dictionary beside it. That of a model which is none of Paddle's stays as it is.
void find_recipe(const Subject& subject, Metadata& metadata);

}  // namespace tercel::paddle
