#pragma once

#include <vector>

#include "base/tensor.h"

// The way into and out of a batch.

namespace tercel {

/// For the places of a fixed batch that no picture takes.
void fill_with_zeros(const Tensor& input, std::int64_t first_unused);

/// One picture's part of each output.
std::vector<Tensor> item_of(const std::vector<Tensor>& outputs, std::int64_t index, std::int64_t batch);

}  // namespace tercel
