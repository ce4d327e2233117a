#pragma once

#include "formats/pytorch/torch_file.h"
#include "spec/model_info.h"

namespace tercel {

/// Reads the `Compose` that a classifier was saved with into `metadata.transforms`. What Tercel cannot follow is named
/// in `metadata.obstacle`.
void read_transforms(TorchFile& file, const pickle::Object& compose, Metadata& metadata);

}  // namespace tercel
