#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "passes/scope.h"

// What ONNX has changed from each operator set to the next. The tables in changelog.cpp and element_types.cpp are
// complete up to `kNewestExportOpset`, so an operator that they do not name is the same in every set.

namespace tercel::opsets {

/// A node on its way into the set before or after its own. What cannot be converted is an Error with the cause.
struct Conversion : NodeSite {
  std::int64_t opset;  ///< That the nodes which are added must be of.

  // These refuse what is not known before the graph runs.
  ElementType known_element(std::size_t input) const;
  const Dims& shape(std::size_t input) const;
  std::int64_t rank(std::size_t input) const { return std::ssize(shape(input)); }
  /// An axis of the first input, counted from the front.
  std::int64_t from_front(std::int64_t axis) const;
  Index integers(std::size_t input) const;

  float real(std::string_view attribute, float fallback) const;
  /// A scalar constant.
  Expr number(double value, ElementType type) const;
  /// The node's operator and attributes, with other inputs.
  Expr again(const Operands& inputs) const { return op(node.op_type, inputs, node.attributes); }
};

[[noreturn]] void refuse(std::string_view reason);

/// As a NodeRewrite.
using Rewrite = std::optional<Expr>(const Conversion& site);

/// A cast, unless the two types are the same.
Expr converted(const Expr& x, ElementType from, ElementType to);
/// float64 stays, and all else is computed in float32.
ElementType working_type(ElementType type);
/// The size of an axis, as a scalar.
Expr length_of(const Conversion& site, const Expr& x, std::int64_t axis);
/// From 0 to one less than that.
Expr places_along(const Conversion& site, const Expr& x, std::int64_t axis);

// changelog.cpp
/// Whether set `since` changed more of this node's operator than its types.
bool has_changed(const Node& node, std::int64_t since);
Rewrite lower;
Rewrite raise;

// element_types.cpp
bool has_gained_types(const Node& node, std::int64_t since);
/// Computes in other types those that the operator gained in `site.opset`. The node stays one of that set.
Rewrite avoid_gained_types;
/// Refuses a type that no operator of this set has.
void require_type(const Type& type, std::int64_t opset);

// operands.cpp: for what an operator takes in one set and not in the other.
Rewrite lower_arg_extreme, lower_batch_norm, lower_constant, lower_constant_of_shape, lower_dropout, lower_extremes,
    lower_gather_nd, lower_integer_relu, lower_power, lower_reshape, lower_shape, raise_batch_norm, raise_dropout,
    raise_erf;

// axes.cpp
Rewrite axes_to_attribute, axes_to_input, lower_dft, lower_softmax, lower_split_count, lower_split_sizes, raise_dft,
    raise_softmax, raise_split_count, raise_split_sizes, spread_pad_axes, spread_resize_axes;

// sampling.cpp
Rewrite fill_resize_inputs, lower_grid_sample, lower_last_window, lower_lp_pool, lower_roi_align,
    lower_symmetric_resize, lower_wrapping_pad, raise_grid_sample, raise_resize, raise_roi_align;

// quantization.cpp
Rewrite lower_quantization_axis, lower_quantization_levels, lower_quantization_precision, raise_quantization_input;

// formulas.cpp: operators in terms of older ones.
Rewrite write_out_cast_like, write_out_celu, write_out_comparison, write_out_gelu, write_out_group_norm,
    write_out_hard_swish, write_out_layer_norm, write_out_mish, write_out_rms_norm, write_out_swish, write_out_trilu;

// attention.cpp
Rewrite lower_attention_cache, write_out_attention, write_out_rotary_embedding;

}  // namespace tercel::opsets
