#include <algorithm>
#include <cmath>
#include <numeric>

#include "graph/constant.h"
#include "passes/opsets/changes.h"
#include "passes/spell_out.h"

namespace tercel::opsets {
namespace {

constexpr std::string_view kCoordinates = "coordinate_transformation_mode";

void set_coordinates(Node& node, std::string mode) {
  set_attribute(node, string_attribute(std::string(kCoordinates), std::move(mode)));
}

bool has_whole_scales(const Conversion& site) {
  const Constant* scales = site.has_input(2) ? site.scope.constant(site.node.inputs[2]) : nullptr;
  const auto values = scales == nullptr ? std::nullopt : real_elements(*scales);
  return values && std::ranges::all_of(*values, [](double scale) { return scale == std::floor(scale); });
}

}  // namespace

// The region and the scales had to be there, if only as empty lists.
std::optional<Expr> fill_resize_inputs(const Conversion& site) {
  std::vector<std::string>& inputs = site.node.inputs;
  inputs.resize(std::max<std::size_t>(inputs.size(), 3));
  std::replace(inputs.begin(), inputs.begin() + 3, std::string(),
               site.builder.constant(Tensor(ElementType::float32, {0})));
  return std::nullopt;
}

std::optional<Expr> raise_resize(const Conversion& site) {
  if (site.node.text(kCoordinates, "") == "tf_half_pixel_for_nn") refuse("opset 13 has no tf_half_pixel_for_nn");
  if (site.has_input(3)) site.node.inputs[2].clear();
  return std::nullopt;
}

// It shifts by half of what rounding takes from the output's size, and so is half_pixel where nothing is rounded.
std::optional<Expr> lower_symmetric_resize(const Conversion& site) {
  if (site.node.text(kCoordinates, "") != "half_pixel_symmetric") return std::nullopt;
  const bool has_sizes = site.has_input(3) && site.node.text("keep_aspect_ratio_policy", "stretch") == "stretch";
  if (!has_sizes && !has_whole_scales(site)) refuse("its half_pixel_symmetric needs opset 19");
  set_coordinates(site.node, "half_pixel");
  return std::nullopt;
}

// "bilinear" became "linear", and "bicubic" "cubic".
std::optional<Expr> lower_grid_sample(const Conversion& site) {
  if (site.scope.rank(site.node.inputs.at(0)).value_or(4) != 4) refuse("an input without four axes needs opset 20");
  const std::string mode = site.node.text("mode", "linear");
  set_attribute(site.node, string_attribute("mode", mode == "linear" || mode == "cubic" ? "bi" + mode : mode));
  return std::nullopt;
}

std::optional<Expr> raise_grid_sample(const Conversion& site) {
  const std::string mode = site.node.text("mode", "bilinear");
  set_attribute(site.node, string_attribute("mode", mode.starts_with("bi") ? mode.substr(2) : mode));
  return std::nullopt;
}

// Only set 22 says that ceil_mode drops a last window which starts after the input. Before it, runtimes differ.
std::optional<Expr> lower_last_window(const Conversion& site) {
  const Node& node = site.node;
  const Index kernel = node.integers("kernel_shape", {});
  const std::size_t axes = kernel.size();
  const Index strides = node.integers("strides", Index(axes, 1));
  const Index dilations = node.integers("dilations", Index(axes, 1));
  const Index pads = node.integers("pads", Index(2 * axes));
  for (std::size_t axis = 0; axis < axes && node.integer("ceil_mode", 0) != 0; ++axis) {
    if (pads.at(axes + axis) + strides.at(axis) - 1 <= (kernel[axis] - 1) * dilations.at(axis)) continue;
    if (std::ranges::max(dilations) > 1) refuse("its ceil_mode with these dilations needs opset 22");
    spell_out_ceil_mode(site);
    break;
  }
  return std::nullopt;
}

std::optional<Expr> lower_lp_pool(const Conversion& site) {
  if (site.node.integer("ceil_mode", 0) != 0) spell_out_ceil_mode(site);
  erase_attribute(site.node, "ceil_mode");  // With auto_pad it has no effect.
  return std::nullopt;
}

std::optional<Expr> lower_roi_align(const Conversion& site) {
  if (site.node.text(kCoordinates, "half_pixel") != "output_half_pixel") refuse("its half_pixel needs opset 16");
  erase_attribute(site.node, kCoordinates);
  return std::nullopt;
}

std::optional<Expr> raise_roi_align(const Conversion& site) {
  set_coordinates(site.node, "output_half_pixel");  // What it did before is not the new default.
  return std::nullopt;
}

std::optional<Expr> lower_wrapping_pad(const Conversion& site) {
  if (site.node.text("mode", "") != "wrap") return std::nullopt;
  Index axes(site.rank(0));
  std::iota(axes.begin(), axes.end(), 0);
  if (site.has_input(3)) axes = site.integers(3);
  const Index fixed = site.scope.integers(site.node.inputs.at(1)).value_or(Index(2 * axes.size(), 1));
  const Expr zero = site.number(0, ElementType::int64);
  const auto pad_at = [&](std::size_t place) {
    return op("Gather", {site.input(1), site.number(static_cast<double>(place), ElementType::int64)});
  };
  Expr padded = op("Identity", {site.input(0)});
  for (std::size_t i = 0; i < axes.size(); ++i) {
    if (fixed.at(i) == 0 && fixed.at(axes.size() + i) == 0) continue;
    // A negative pad crops, and it is what remains that is repeated.
    const Expr before = pad_at(i);
    const Expr after = pad_at(axes.size() + i);
    const Expr first = op("Neg", {smaller(before, zero)});
    const Expr length = length_of(site, site.input(0), axes[i]);
    const Expr remaining = length + smaller(after, zero) - first;
    const Expr places = op("Range", {op("Neg", {before}), length + after, site.number(1, ElementType::int64)});
    padded =
        op("Gather", {padded, op("Mod", {places - first, remaining}) + first}, {integer_attribute("axis", axes[i])});
  }
  return padded;
}

}  // namespace tercel::opsets
