#pragma once

#include <optional>

#include "passes/scope.h"

// Nodes in plainer terms, for an operator set or a runtime that lacks their form. They need operator set 11.

namespace tercel {

/// Turns a pool's ceil_mode into padding, and leaves an average only even padding to count. The pool is not dilated.
void spell_out_ceil_mode(const NodeSite& site);

/// Of a QuantizeLinear or DequantizeLinear. Nothing if it quantises to other than integers of 8 or 16 bits, or if a
/// rank that it needs is unknown.
std::optional<Expr> quantization_as_arithmetic(const NodeSite& site);

}  // namespace tercel
