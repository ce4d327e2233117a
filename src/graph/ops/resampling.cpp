// Operators that sample a picture or a signal anew.

#include <algorithm>
#include <array>
#include <cmath>

#include "graph/ops/rules.h"

namespace tercel {
namespace {

using enum ElementType;

/// In float32, as runtimes compute it.
Dim scaled(const Dim& size, const Number& scale) {
  if (scale.constant().value_or(1) <= 0) refuse("a scale is {}, and must be positive", *scale.constant());
  return Number::multiply(size, scale, float32).floor().integer();
}

/// One scale for all these axes, which the sizes bound from above or from below.
void fit_aspect_ratio(Dims& shape, const std::vector<std::size_t>& axes, const Dims& sizes, bool not_larger) {
  Number scale;
  for (std::size_t i = 0; i < axes.size(); ++i) {
    const Number ratio = Number::divide(sizes[i], shape[axes[i]], float32);
    scale = i == 0 ? ratio : (not_larger ? Number::minimum : Number::maximum)(scale, ratio, float32);
  }
  for (const std::size_t axis : axes) {
    const std::optional<double> size = Number::multiply(shape[axis], scale, float32).constant();
    shape[axis] = size ? Number::real(std::round(*size)).integer() : Dim::unknown();
  }
}

bool is_empty(const Site& site, std::size_t input) {
  return !site.has(input) || (site.fact(input).type.shape && product(site.shape(input)) == 0);
}

void resize(Site& site) {
  Dims shape = site.shape(0);
  site.set(0, unknown_dims(shape.size()));
  const Index given = site.integers("axes", first_axes<Index>(shape.size()));
  const std::vector<std::size_t> axes = *Site::axes({given.begin(), given.end()}, shape.size());

  if (!is_empty(site, 3)) {
    const Dims sizes = site.list(3, axes.size());
    const std::string policy = site.text("keep_aspect_ratio_policy", "stretch");
    if (policy != "stretch") fit_aspect_ratio(shape, axes, sizes, policy == "not_larger");
    for (std::size_t i = 0; policy == "stretch" && i < axes.size(); ++i) shape[axes[i]] = sizes[i];
    return site.set(0, shape);
  }

  Numbers scales(axes.size());
  if (site.attribute("scales") != nullptr) {
    const std::vector<float>& reals = site.attribute("scales", Attribute::Kind::reals).reals;
    scales.resize(reals.size());
    std::ranges::transform(reals, scales.begin(), Number::real);
  } else {
    scales = site.values(site.opset() < 11 || site.node().op_type == "Upsample" ? 1 : 2).value_or(scales);
  }
  if (scales.size() != axes.size()) refuse("it has {} scales for {} axes", scales.size(), axes.size());
  // The standard scales the region of interest, and ONNX Runtime the whole axis.
  if (site.text("coordinate_transformation_mode", "") == "tf_crop_and_resize") return;
  for (std::size_t i = 0; i < axes.size(); ++i) shape[axes[i]] = scaled(shape[axes[i]], scales[i]);
  site.set(0, shape);
}

void affine_grid(Site& site) {
  Dims shape = site.list(1);
  if (shape.size() != 4 && shape.size() != 5) refuse("its size is {}, and must have 4 or 5 elements", to_string(shape));
  shape.erase(shape.begin() + 1);
  shape.emplace_back(std::ssize(shape) - 1);
  site.set(0, shape);
}

void roi_align(Site& site) {
  site.set(0, {site.shape(1, 2)[0], site.shape(0, 4)[1], site.positive("output_height", 1),
               site.positive("output_width", 1)});
}

void roi_pool(Site& site) {
  const Index pooled = site.integers("pooled_shape");
  site.set(0, joined(Dims{site.shape(1, 2)[0], site.shape(0, 4)[1]}, Dims(pooled.begin(), pooled.end())));
}

void fourier(Site& site) {
  Dims shape = site.shape(0, 2, kAnyRank);
  const bool one_sided = site.flag("onesided");
  const bool to_real = one_sided && site.flag("inverse");
  shape.back() = to_real ? 1 : 2;
  const Dim given = site.has(2) ? site.scalar(2).integer() : site.integer("axis", site.opset() >= 20 ? -2 : 1);
  if (!given.constant())
    return site.set(0, one_sided || site.has(1) ? with_last(unknown_dims(shape.size()), shape.back()) : shape);
  Dim& length = shape[Site::axis(*given.constant(), shape.size())];
  if (to_real) length = 2 * (length - 1);
  if (site.has(1)) length = site.scalar(1).integer();
  if (one_sided && !to_real) length = floor_div(length, 2) + 1;
  site.set(0, shape);
}

void short_time_fourier(Site& site) {
  const Dims& signal = site.shape(0, 2, 3);
  Dim frame = site.has(3) ? site.scalar(3).integer() : signal[1];
  if (site.has(2)) frame = site.shape(2, 1)[0];
  site.at_least(signal[1], frame, "the signal and a frame");
  const Dim frames = floor_div(signal[1] - frame, site.scalar(1).integer()) + 1;
  site.set(0, {signal[0], frames, site.flag("onesided", true) ? floor_div(frame, 2) + 1 : frame, 2});
}

constexpr Table<Rule> kResamplingRules{
    {{"Resize", "Upsample"}, resize}, {{"GridSample"}, grid_sample}, {{"AffineGrid"}, affine_grid},
    {{"RoiAlign"}, roi_align},        {{"MaxRoiPool"}, roi_pool},    {{"DFT"}, fourier},
    {{"STFT"}, short_time_fourier},
};

}  // namespace

void grid_sample(Site& site) {
  const Dims& input = site.shape(0, 3, kAnyRank);
  const std::span<const Dim> grid = site.shape(1, input.size());
  site.set(0, joined(Dims{site.equal(input[0], grid[0], "the batches"), input[1]}, grid.subspan(1, grid.size() - 2)));
}

std::span<const Rule> resampling_rules() { return kResamplingRules; }

}  // namespace tercel
