#pragma once

#include "formats/pytorch/part.h"
#include "spec/model_info.h"

// What a checkpoint says beside its layers.

namespace tercel {

/// Its names, stride, channels and licence, and the arguments of its training that outlast it.
Metadata describe_checkpoint(const pickle::Object& root, const Part& model);

}  // namespace tercel
