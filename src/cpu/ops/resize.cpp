#include "cpu/ops/resize.h"

#include <cmath>
#include <numeric>

#include "cpu/ops/operators.h"
#include "cpu/ops/strided.h"

namespace tercel::cpu {
namespace {

constexpr float kLongestAxis = 1 << 24;  // A float counts this far.

/// Where an output lies in the input. The arithmetic is in floats, as in the frameworks, since it decides ties.
float source_of(std::string_view mode, float output, float scale, float inputs, float outputs) {
  if (mode == "asymmetric") return output / scale;
  if (mode == "align_corners") return outputs > 1 ? output * (inputs - 1) / (outputs - 1) : 0;
  if (mode == "tf_half_pixel_for_nn") return (output + 0.5F) / scale;
  if (mode == "pytorch_half_pixel" && outputs <= 1) return 0;
  const float shift = mode == "half_pixel_symmetric" ? inputs / 2 * (1 - outputs / (scale * inputs)) : 0;
  return shift + (output + 0.5F) / scale - 0.5F;
}

float nearest_to(float place, std::string_view mode) {
  if (mode == "floor") return std::floor(place);
  if (mode == "ceil") return std::ceil(place);
  return mode == "round_prefer_ceil" ? std::floor(place + 0.5F) : std::ceil(place - 0.5F);
}

Resampling plan_axis(const Operands& in, Extent inputs, Extent outputs, float scale) {
  if (inputs == outputs && scale == 1) return {outputs};
  require(inputs > 0 && outputs > 0 && static_cast<float>(outputs) <= kLongestAxis, "it resizes {} to {}", inputs,
          outputs);
  const std::string mode = in.node.text("mode", "nearest");
  const std::string rounding = in.node.text("nearest_mode", "round_prefer_floor");
  const std::string coordinates = in.node.text("coordinate_transformation_mode", "half_pixel");
  const bool excludes_outside = in.node.integer("exclude_outside", 0) != 0;
  Resampling axis{outputs};
  if (mode != "nearest") axis.taps = mode == "cubic" ? 4 : 2;
  for (Extent output = 0; output < outputs; ++output) {
    const float place = source_of(coordinates, output, scale, inputs, outputs);
    const float whole = axis.taps == 1 ? nearest_to(place, rounding) : std::floor(place);
    std::array<float, 4> weights{1};
    if (axis.taps == 2) weights = {1 - (place - whole), place - whole};
    if (axis.taps == 4) weights = cubic_weights(place - whole, in.real("cubic_coeff_a", -0.75F));
    const Extent first = static_cast<Extent>(whole) - (axis.taps - 1) / 2;
    for (Extent tap = 0; tap < axis.taps; ++tap) {
      axis.sources.push_back(std::clamp<Extent>(first + tap, 0, inputs - 1));
      if (excludes_outside && axis.taps == 4 && axis.sources.back() != first + tap) weights[tap] = 0;
    }
    const float total = excludes_outside ? std::reduce(weights.begin(), weights.end()) : 1;
    for (Extent tap = 0; tap < axis.taps; ++tap) axis.weights.push_back(weights[tap] / total);
  }
  return axis;
}

Tensor resampled(const Operands& in, const Tensor& x, std::size_t axis, const Resampling& plan) {
  Shape shape = x.shape();
  const AroundAxis from(shape, axis);
  shape[axis] = plan.outputs;
  Tensor y = in.zeros(ElementType::float32, shape);
  float* to = y.elements<float>().data();
  for (Extent block = 0; block < from.outer; ++block) {
    for (Extent output = 0; output < plan.outputs; ++output, to += from.inner) {
      for (Extent tap = output * plan.taps; tap < (output + 1) * plan.taps; ++tap) {
        const float* source = x.elements<const float>().data() + (block * from.length + plan.sources[tap]) * from.inner;
        for (Extent i = 0; i < from.inner; ++i) to[i] += plan.weights[tap] * source[i];
      }
    }
  }
  return y;
}

Tensors resize(const Operands& in) {
  Tensor y = in.floats(0);
  const std::vector<Resampling> axes = plan_resize(in, y.shape());
  Shape result(axes.size());
  std::ranges::transform(axes, result.begin(), &Resampling::outputs);
  Tensor::byte_size(y.type(), result);  // Refuses it before the last axes have filled the memory.

  for (std::size_t axis = axes.size(); axis-- > 0;) {
    if (!axes[axis].sources.empty()) y = resampled(in, y, axis, axes[axis]);
  }
  return {y};
}

const char* lacks_in_resize(const Node& node) {
  if (node.integer("antialias", 0) != 0) return "antialias";
  if (node.text("keep_aspect_ratio_policy", "stretch") != "stretch") return "keep_aspect_ratio_policy";
  const bool is_known = is_one_of(node.text("mode", "nearest"), {"nearest", "linear", "cubic"}) &&
                        is_one_of(node.text("coordinate_transformation_mode", "half_pixel"),
                                  {"half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "align_corners",
                                   "asymmetric", "tf_half_pixel_for_nn"});
  return is_known ? nullptr : "such a mode";
}

constexpr Table<Operator> kResizeOperators{{"Resize", resize, true, 0, lacks_in_resize}};

}  // namespace

std::array<float, 4> cubic_weights(float fraction, float coefficient) {
  const auto near = [=](float x) { return ((coefficient + 2) * x - (coefficient + 3)) * x * x + 1; };
  const auto far = [=](float x) {
    return ((coefficient * x - 5 * coefficient) * x + 8 * coefficient) * x - 4 * coefficient;
  };
  return {far(fraction + 1), near(fraction), near(1 - fraction), far(2 - fraction)};
}

std::vector<Resampling> plan_resize(const Operands& in, const Shape& shape) {
  const Index axes = in.node.integers("axes", axes_of(shape.size()));
  const bool has_sizes = in.has(3) && in[3].count() > 0;
  const Index sizes = has_sizes ? in.integers(3) : Index();
  require((has_sizes ? in[3] : in.floats(2)).count() == axes.size(), "it needs a size or a scale for each axis");

  std::vector<Resampling> plans(shape.size());
  std::ranges::transform(shape, plans.begin(), [](Extent size) { return Resampling{size}; });
  for (std::size_t i = 0; i < axes.size(); ++i) {
    const std::size_t axis = checked_axis(axes[i], shape.size());
    const auto inputs = static_cast<float>(shape[axis]);
    if (has_sizes && sizes[i] == shape[axis]) continue;
    const float scale = has_sizes ? static_cast<float>(sizes[i]) / inputs : in[2].elements<const float>()[i];
    require(scale > 0 && scale * inputs <= kLongestAxis, "it has the scale {}", scale);
    plans[axis] = plan_axis(in, shape[axis], has_sizes ? sizes[i] : static_cast<Extent>(scale * inputs), scale);
  }
  return plans;
}

std::span<const Operator> resize_operators() { return kResizeOperators; }

}  // namespace tercel::cpu
