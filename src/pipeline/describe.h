#pragma once

#include "pipeline/executable.h"
#include "spec/model_info.h"

namespace tercel {

/// The file's metadata, with what the caller adds or overrides.
Metadata completed(Metadata metadata, const LoadOptions& options);

/// Completes the metadata from the compiled program. Unless an importer has said what the outputs mean, a trial run
/// shows it.
ModelInfo describe(const Executable& executable, const Metadata& metadata);

/// The size that a model runs at when asked for `wanted`: its fixed sides, and the others rounded up to its stride.
Size accepted_size(const ModelInfo& info, Size wanted);

}  // namespace tercel
