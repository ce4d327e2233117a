#include <algorithm>
#include <array>

#include "base/error.h"
#include "formats/paddle/converters.h"

namespace tercel::paddle {
namespace {

std::vector<Attribute> resize_attributes(const Call& call) {
  const std::string& name = call.operation().name;
  const bool is_nearest = name == "nearest_interp";
  const bool is_cubic = name == "bicubic_interp";
  const bool aligned = call.flag("align_corners");
  const bool is_centered = is_cubic || (!is_nearest && call.integer("align_mode", 1) == 0);
  // An axis that shrinks to one pixel takes the first, except in Paddle 3's kernels for one and for three axes.
  const char* const centered = call.rank() == 4 || call.scope().is_legacy ? "pytorch_half_pixel" : "half_pixel";
  const char* const unaligned = is_centered ? centered : "asymmetric";
  const char* const smooth = is_cubic ? "cubic" : "linear";
  return {string_attribute("mode", is_nearest ? "nearest" : smooth),
          string_attribute("nearest_mode", aligned ? "round_prefer_ceil" : "floor"),
          string_attribute("coordinate_transformation_mode", aligned ? "align_corners" : unaligned)};
}

/// One for each spatial axis, after the ones of the batch and the channels. Nothing if it has sizes instead.
std::optional<Expr> scales_of(const Call& call) {
  const std::int64_t axes = call.rank() - 2;
  if (call.has(1) || call.has(2)) return std::nullopt;
  if (call.has(3))
    return concat({expand(call.number(1, ElementType::float32), {2}),
                   expand(reshape(call.as(3, ElementType::float32), {-1}), {axes})},
                  0);
  const std::vector<double>& stated = call.setting("scale").reals;
  if (stated.empty() || !(stated.front() > 0)) return std::nullopt;
  Setting scales;
  for (std::int64_t axis = -2; axis < axes; ++axis)
    scales.append(axis < 0 ? 1.0 : stated[std::min<std::size_t>(axis, stated.size() - 1)]);
  return call.constant(scales, ElementType::float32, {call.rank()});
}

/// Paddle's cubic filter samples an axis that shrinks to one pixel at the outer edge of its first.
Expr cubic_edges(const Call& call, Expr x, const Amounts& sizes) {
  constexpr double kOvershoot = 0.09375;
  if (call.operation().name != "bicubic_interp" || call.flag("align_corners")) return x;
  for (std::int64_t axis = 2; const Amount& size : sizes) {
    if (size.known() == 1) {
      const Expr first = slice(x, axis, 0, 1);
      x = first + (first - slice(slice(x, axis, 0, 2), axis, -1)) * call.number(kOvershoot);
    }
    ++axis;
  }
  return x;
}

Lowered interpolate(const Call& call) {
  return with_channels_first(call, [&](const Expr& x) {
    if (const std::optional<Expr> scales = scales_of(call))
      return op("Resize", {x, {}, *scales}, resize_attributes(call));
    const Amounts stated{call.integer("out_d"), call.integer("out_h"), call.integer("out_w")};
    const std::int64_t axes = std::clamp<std::int64_t>(call.rank() - 2, 0, 3);
    const bool is_computed = call.has(1) || call.has(2);
    const Amounts fixed = is_computed ? Amounts() : Amounts(stated.end() - axes, stated.end());
    const Operand sizes = is_computed ? call.list(call.has(2) ? 2 : 1) : joined(fixed);
    return op("Resize", {cubic_edges(call, x, fixed), {}, {}, list_of({slice(op("Shape", {x}), 0, 0, 2), sizes})},
              resize_attributes(call));
  });
}

Lowered grid_sample(const Call& call) {
  if (call.rank() != 4) fail(ErrorKind::model, "only maps of two axes can be sampled in this set of ONNX's operators");
  return op("GridSample", {call[0], call[1]},
            {string_attribute("mode", call.text("mode")), string_attribute("padding_mode", call.text("padding_mode")),
             integer_attribute("align_corners", call.integer("align_corners", 1))});
}

Lowered roi_align(const Call& call) {
  const Expr rois = call.count_to(call.size(0, 1));
  Expr pictures = rois * 0;
  if (call.has(2)) {
    const Expr ends = op("CumSum", {call.as(2, ElementType::int64), call.number(0, ElementType::int64)});
    const Expr past = cast(op("GreaterOrEqual", {unsqueeze(rois, 1), ends}), ElementType::int64);
    pictures = op("ReduceSum", {past, 1}, {integer_attribute("keepdims", 0)});
  }
  return op(
      "RoiAlign", {call[0], call[1], pictures},
      {integer_attribute("output_height", call.integer("pooled_height", 1)),
       integer_attribute("output_width", call.integer("pooled_width", 1)),
       integer_attribute("sampling_ratio", std::max<std::int64_t>(call.integer("sampling_ratio"), 0)),
       real_attribute("spatial_scale", static_cast<float>(call.real("spatial_scale", 1))),
       string_attribute("coordinate_transformation_mode", call.flag("aligned") ? "half_pixel" : "output_half_pixel")});
}

// clang-format off
constexpr Table<Converter> kResamplingConverters{
    {{"bicubic_interp", "bilinear_interp", "linear_interp", "nearest_interp", "trilinear_interp"}, interpolate},
    {{"grid_sample"}, grid_sample},
    {{"roi_align"}, roi_align},
};
// clang-format on

}  // namespace

Converters resampling_converters() { return kResamplingConverters; }

}  // namespace tercel::paddle
