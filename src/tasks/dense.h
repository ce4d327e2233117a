#pragma once

#include <span>
#include <vector>

#include "spec/model_info.h"

namespace tercel {

/// One picture's outputs in the form that all formats share: the main one with its coordinates in pixels of the input,
/// and then any prototypes. They may share their elements with `outputs`.
std::vector<Tensor> dense_outputs(std::span<const Tensor> outputs, const HeadLayout& head, Size input);

}  // namespace tercel
