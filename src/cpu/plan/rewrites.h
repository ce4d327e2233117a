#pragma once

#include "cpu/plan/draft.h"

// A rewrite looks at one operation, and replaces it if it can prove its case. It changes only the rounding.

namespace tercel::cpu {

/// Applies them all, in order.
void rewrite(Draft& draft);

// In recognise.cpp: what exporters spell out becomes one operation again.
void find_activation(Draft& draft, const Operation& last);
void find_layer_norm(Draft& draft, const Operation& last);
void find_attention(Draft& draft, const Operation& last);

// In fuse.cpp.
void skip_identities(Draft& draft, const Operation& reader);
void name_activation(Draft& draft, const Operation& operation);
void name_convolution(Draft& draft, const Operation& operation);
void name_linear(Draft& draft, const Operation& operation);
void fold_padding(Draft& draft, const Operation& convolution);
void fold_scale_or_shift(Draft& draft, const Operation& operation);
void fuse_activation(Draft& draft, const Operation& activation);
void fuse_residual(Draft& draft, const Operation& sum);
void move_ahead_of_upsampling(Draft& draft, const Operation& convolution);

// In quantise.cpp.
void name_rounding(Draft& draft, const Operation& last);
void quantise_layer(Draft& draft, const Operation& layer);
void fuse_rounding(Draft& draft, const Operation& rounding);
void tabulate(Draft& draft, const Operation& rounding);

}  // namespace tercel::cpu
