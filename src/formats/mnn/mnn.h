#pragma once

#include "formats/model_file.h"

namespace tercel {

inline constexpr std::string_view kMnnFormat = "MNN";

bool is_mnn(const ModelSource& source);

/// Imports a net that has its channels first, to run in float32 whatever its weights are stored as.
ModelFile open_mnn(const ModelSource& source, const OpenOptions& options);

}  // namespace tercel
