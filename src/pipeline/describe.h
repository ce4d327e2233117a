#pragma once

#include "backends/backend.h"
#include "spec/model_info.h"

// Completes what a file says about its model from the compiled program, in two steps with a trial run between them.

namespace tercel {

/// The input's side: enough to make a tensor that the program accepts.
ModelInfo describe_input(const Signature& signature, const Metadata& metadata);

/// The rest, once the trial run has shown the head.
void describe_head(ModelInfo& info, const HeadLayout& head, const Metadata& metadata);

/// The size that a model runs at when asked for `wanted`: its fixed sides, and the others rounded up to its stride.
Size accepted_size(const ModelInfo& info, Size wanted);

}  // namespace tercel
