#pragma once

#include <optional>
#include <string>

#include "graph/graph.h"
#include "spec/model_info.h"

// Writes Ultralytics' metadata keys, as `read_metadata` and Ultralytics read them.

namespace tercel {

/// How a model was exported.
struct ExportRecord {
  std::string description;
  int batch = 1;
  bool dynamic = false;
  int quantize = 32;
  std::optional<int> dla_core;
};

/// For ONNX, with each value as a Python literal.
Properties metadata_properties(const Metadata& metadata, const ExportRecord& record);

/// For an engine.
std::string metadata_json(const Metadata& metadata, const ExportRecord& record);

/// The text of a metadata.yaml.
std::string metadata_yaml(const Metadata& metadata, const ExportRecord& record);

}  // namespace tercel
