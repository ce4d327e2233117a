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

/// What the boxes of one picture's main output show of their unit.
Coordinates coordinates_of(const Tensor& main, Layout layout);

/// Whether its coordinates are in 0..1. Only if the trial run showed no box does this picture's output decide.
bool gives_shares(const Tensor& main, const HeadLayout& head);

/// Quantising overshoots the range a little.
constexpr bool could_be_probability(float score) { return score > -0.02F && score < 1.02F; }

}  // namespace tercel
