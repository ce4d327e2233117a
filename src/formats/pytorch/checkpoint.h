#pragma once

#include "formats/model_file.h"

namespace tercel {

inline constexpr std::string_view kCheckpointFormat = "PyTorch";

bool is_checkpoint(const ModelSource& source);

/// Imports an Ultralytics checkpoint from its tree of modules. The result does not refer to the source.
ModelFile open_checkpoint(const ModelSource& source, const OpenOptions& options);

}  // namespace tercel
