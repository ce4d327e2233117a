#pragma once

#include "formats/pytorch/part.h"
#include "spec/model_info.h"

// What a checkpoint says beside its layers.

namespace tercel {

/// Its names, stride, channels, training size and licence.
Metadata describe_checkpoint(const pickle::Object& root, const Part& model);

/// A classifier keeps the transforms that it was validated with. Their filter goes into `metadata`, and their
/// normalisation is applied to `input`.
Expr apply_transforms(TorchFile& file, const Part& model, const Expr& input, Metadata& metadata);

}  // namespace tercel
