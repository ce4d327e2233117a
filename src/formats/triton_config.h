#pragma once

#include <string>

#include "graph/graph.h"

namespace tercel {

/// The config.pbtxt with which Triton serves this model on its ONNX Runtime back end. The metadata is a parameter,
/// where Tercel and Ultralytics look for it. With a `batch` over 1, the server joins requests into batches of up to
/// that many.
std::string triton_config(const GraphModel& model, int batch);

}  // namespace tercel
