#pragma once

#include <span>
#include <string_view>

#include "formats/pytorch/part.h"

// What each class of module computes from one input. Geometry and activations come from the pickled leaves.

namespace tercel {

using ModuleRule = Expr (*)(const Part& m, const Expr& x);

struct ModuleClass {
  std::string_view names;  ///< Separated by spaces.
  ModuleRule rule;
};

/// Null if there is none.
ModuleRule find_module_rule(std::string_view class_name);

// A file for each family.
std::span<const ModuleClass> torch_modules();
std::span<const ModuleClass> convolution_blocks();
std::span<const ModuleClass> attention_blocks();

// What several of them share.

Convolution read_convolution(const Part& conv);
BatchNorm read_batch_norm(const Part& norm);
Linear read_linear(const Part& linear, GraphBuilder& builder);
/// A MultiheadAttention on tokens [batch, count, width], whose position counts for queries and keys alone.
Expr self_attention(const Part& attention, const Expr& tokens, const Expr& position);

inline Expr join(const Exprs& maps) { return concat(maps, 1); }
inline Exprs halve(const Expr& map) { return split_evenly(map, 1, 2); }
/// Adds the input if the module says so.
inline Expr with_shortcut(const Part& m, const Expr& x, const Expr& y) { return m.flag("add") ? x + y : y; }
/// Appends what each module makes of the one before.
Exprs chained(Exprs maps, const std::vector<Part>& modules);

}  // namespace tercel
