#pragma once

#include <span>

#include "base/tensor.h"
#include "spec/model_info.h"

// Outputs here are one picture's, without the batch axis.

namespace tercel {

/// Works out what a model's outputs mean, from what its metadata says and from a trial run at the size `input`.
/// Shapes decide where they can, and the trial's values where two readings have the same shape. Throws an Error of
/// kind `model` if the outputs fit no layout, or contradict the metadata.
HeadLayout recognise_head(std::span<const Tensor> outputs, const Metadata& metadata, Size input);

/// Throws unless the outputs have the shapes that `head` reads. A dynamic model may change them at any run.
void check_outputs(std::span<const Tensor> outputs, const HeadLayout& head);

}  // namespace tercel
