// Convolutions and pools.

#include <algorithm>
#include <array>

#include "graph/ops/rules.h"

namespace tercel {
namespace {

/// A window's attributes, for each spatial axis.
class Window {
 public:
  Window(const Site& site, Dims kernel)
      : kernel_(std::move(kernel)),
        auto_pad_(site.text("auto_pad", "NOTSET")),
        strides_(listed(site, "strides", rank(), 1)),
        dilations_(listed(site, "dilations", rank(), 1)),
        pads_(listed(site, "pads", 2 * rank(), 0)) {
    if (auto_pad_ == "VALID") std::ranges::fill(pads_, 0);
    if (!is_same() && auto_pad_ != "VALID" && auto_pad_ != "NOTSET" && !auto_pad_.empty())
      refuse("auto_pad is '{}'", auto_pad_);
  }

  static Dims listed(const Site& site, std::string_view name, std::size_t length, std::int64_t lowest) {
    Index given = site.integers(name, Index{});
    if (given.empty()) given.assign(length, lowest);
    Dims dims(given.begin(), given.end());
    if (given.size() != length || std::ranges::any_of(given, [&](std::int64_t value) { return value < lowest; })) {
      refuse("its attribute '{}' is {}, and must have {} values of at least {}", name, to_string(dims), length, lowest);
    }
    return dims;
  }

  std::size_t rank() const { return kernel_.size(); }
  bool is_same() const { return auto_pad_ == "SAME_UPPER" || auto_pad_ == "SAME_LOWER"; }
  bool is_dilated(std::size_t axis) const { return dilations_[axis] != 1; }
  Dim span(std::size_t axis) const { return (kernel_[axis] - 1) * dilations_[axis] + 1; }
  Dim padding(std::size_t axis) const { return pads_[axis] + pads_[axis + rank()]; }

  Dim positions(Site& site, std::size_t axis, const Dim& size, bool ceil_mode) const {
    const Dim& stride = strides_[axis];
    if (is_same()) return ceil_div(size, stride);
    const Dim room = size + padding(axis) - span(axis);
    // With ceil_mode a window may hang over the end, but one that would start in the padding there is dropped.
    if (site.can_require(room)) {
      site.at_least(size + padding(axis), ceil_mode ? span(axis) - stride + 1 : span(axis),
                    "the padded input and the window");
    }
    // ONNX Runtime truncates, which matters only past that requirement: so only where it cannot be stated.
    if (!ceil_mode) return (site.can_require(room) ? floor_div(room, stride) : trunc_div(room, stride)) + 1;
    const Dim last = ceil_div(room, stride);
    const bool never_dropped = is_at_least(span(axis) - pads_[axis + rank()], stride) == Truth::yes;
    return never_dropped ? last + 1 : max(last, min(last + 1, ceil_div(size + pads_[axis], stride)));
  }

  /// The size that this many positions were taken from.
  Dim extent(std::size_t axis, const Dim& positions, const Dim& extra) const {
    const Dim whole = (positions - 1) * strides_[axis] + span(axis) + extra;
    if (!is_same()) return whole - padding(axis);
    // Where no padding can reach the standard's size, ONNX Runtime gives a smaller one.
    return is_at_least(whole, positions * strides_[axis]) == Truth::yes ? positions * strides_[axis] : Dim::unknown();
  }

 private:
  Dims kernel_;
  std::string auto_pad_;
  Dims strides_;
  Dims dilations_;
  Dims pads_;
};

Dims slide(Site& site, const Window& window, Dims shape, bool ceil_mode) {
  for (std::size_t axis = 0; axis < window.rank(); ++axis)
    shape[axis + 2] = window.positions(site, axis, shape[axis + 2], ceil_mode);
  return shape;
}

Dims kernel_attribute(const Site& site, const Dims& input) {
  site.integers("kernel_shape");
  if (input.size() < 3) refuse("its input has the shape {}, which has no spatial axis", to_string(input));
  return Window::listed(site, "kernel_shape", input.size() - 2, 1);
}

void conv(Site& site, std::size_t weights) {
  site.set(0, conv_shape(site, site.fact(0).type.shape.value_or(unknown_dims(site.shape(weights).size())),
                         site.shape(weights)));
}

void conv_transpose(Site& site) {
  const Dims& weights = site.shape(1, 3, kAnyRank);
  Dims shape = site.shape(0, weights.size());
  site.equal(shape[1], weights[0], "the channels of its input and its weights");
  shape[1] = weights[1] * site.positive("group", 1);
  const Window window(site, {weights.begin() + 2, weights.end()});
  const Dims extra = Window::listed(site, "output_padding", window.rank(), 0);
  const Index stated = site.integers("output_shape", Index{});
  if (!stated.empty() && stated.size() < window.rank())
    refuse("output_shape has {} values for {} axes", stated.size(), window.rank());
  for (std::size_t axis = 0; axis < window.rank(); ++axis) {
    Dim& size = shape[axis + 2];
    size = stated.empty() ? window.extent(axis, size, extra[axis]) : stated[stated.size() - window.rank() + axis];
    site.at_least(size, 0, "its output");
  }
  site.set(0, shape);
}

void deformable_conv(Site& site) {
  Dims shape = site.shape(2, 3, kAnyRank);  // The offsets have the output's positions.
  shape[1] = site.shape(1, shape.size())[0];
  site.set(0, shape);
}

void pool(Site& site) {
  site.set_element(1, ElementType::int64);
  const Dims shape = pool_shape(site, site.shape(0));
  site.set(0, shape);
  site.set(1, shape);
}

void unpool(Site& site) {
  Dims shape = site.shape(0);
  if (site.has(2)) return site.set(0, site.list(2, shape.size()));
  const Window window(site, kernel_attribute(site, shape));
  for (std::size_t axis = 0; axis < window.rank(); ++axis) shape[axis + 2] = window.extent(axis, shape[axis + 2], 0);
  site.set(0, shape);
}

void columns_to_image(Site& site) {
  const Dims& columns = site.shape(0, 3);
  const Dim channels = site.divide(columns[1], product(site.list(2)), "its channels and the block");
  site.set(0, joined(Dims{columns[0], channels}, site.list(1)));
}

void causal_conv(Site& site) {
  const Dims& input = site.shape(0, 3);
  site.set(0, input);
  site.set(1, with_last(input, (site.shape(1, 3)[2] - 1) * site.positive("dilation", 1)));
}

constexpr Table<Rule> kWindowRules{
    {{"Conv"}, [](Site& site) { conv(site, 1); }},
    {{"FusedConv"}, [](Site& site) { conv(site, 1); }, "com.microsoft"},
    {{"ConvInteger"},
     [](Site& site) {
       site.set_element(0, ElementType::int32);
       conv(site, 1);
     }},
    {{"QLinearConv"},
     [](Site& site) {
       site.set_element(0, site.element(7));
       conv(site, 3);
     }},
    {{"ConvTranspose"}, conv_transpose},
    {{"DeformConv"}, deformable_conv},
    {{"CausalConvWithState"}, causal_conv},
    {{"AveragePool", "LpPool", "MaxPool"}, pool},
    {{"GlobalAveragePool", "GlobalLpPool", "GlobalMaxPool"},
     [](Site& site) { site.set(0, global_pool_shape(site.shape(0))); }},
    {{"MaxUnpool"}, unpool},
    {{"Col2Im"}, columns_to_image},
};

}  // namespace

Dims conv_shape(Site& site, const Dims& input, const Dims& weights) {
  if (input.size() < 3 || input.size() != weights.size()) {
    refuse("its input has the shape {}, which does not fit weights of shape {}", to_string(input), to_string(weights));
  }
  site.equal(input[1], weights[1] * site.positive("group", 1), "the channels of its input and its weights");
  Dims shape = slide(site, Window(site, {weights.begin() + 2, weights.end()}), input, false);
  shape[1] = weights[0];
  return shape;
}

Dims pool_shape(Site& site, const Dims& input) {
  const Window window(site, kernel_attribute(site, input));
  Dims shape = slide(site, window, input, site.flag("ceil_mode"));
  // For SAME the standard pads for the dilated window, and ONNX Runtime for the plain one.
  for (std::size_t axis = 0; window.is_same() && axis < window.rank(); ++axis) {
    if (window.is_dilated(axis)) shape[axis + 2] = Dim::unknown();
  }
  return shape;
}

Dims global_pool_shape(Dims input) {
  for (std::size_t axis = 2; axis < input.size(); ++axis) input[axis] = 1;
  return input;
}

std::span<const Rule> window_rules() { return kWindowRules; }

}  // namespace tercel
