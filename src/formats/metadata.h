#pragma once

#include <string>
#include <vector>

#include "formats/value.h"
#include "spec/model_info.h"

namespace tercel {

/// Reads Ultralytics' keys from a map, in any spelling. A list or map may also be a scalar that holds its Python
/// literal, as in an ONNX file. Keys that Tercel does not need are not looked at.
Metadata read_metadata(const Value& map);

/// The class names in a dataset's YAML, from `names` or else from `nc`.
std::vector<std::string> read_dataset_names(const fs::path& yaml);

}  // namespace tercel
