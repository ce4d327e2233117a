#pragma once

#include "backends/shared_program.h"
#include "spec/model_info.h"

namespace tercel {

/// Completes the metadata from the compiled program. Unless an importer has said what the outputs mean, a trial run
/// shows it.
ModelInfo describe(const SharedProgram& program, const Metadata& metadata);

/// The size that a model runs at when asked for `wanted`: its fixed sides, and the others rounded up to its stride.
Size accepted_size(const ModelInfo& info, Size wanted);

}  // namespace tercel
