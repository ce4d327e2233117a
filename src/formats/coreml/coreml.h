#pragma once

#include "formats/model_file.h"

namespace tercel {

inline constexpr std::string_view kCoreMlFormat = "CoreML";

/// An .mlpackage, or an .mlmodel.
bool is_coreml(const ModelSource& source);

/// Imports an ML Program, to run in float32. Of a pipeline that ends in NMS it takes the raw head.
ModelFile open_coreml(const ModelSource& source, const OpenOptions& options);

std::vector<std::string> coreml_companions(const fs::path& file);

}  // namespace tercel
