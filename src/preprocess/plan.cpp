#include <algorithm>
#include <cmath>

#include "geometry/shapes.h"
#include "preprocess/preprocess.h"
#include "preprocess/rules.h"

namespace tercel {
namespace {

ImageInfo letterbox(const ImageInfo& start, const Recipe& recipe) {
  const Size source = start.size();
  const double ratio = std::min(static_cast<double>(recipe.size.width) / source.width,
                                static_cast<double>(recipe.size.height) / source.height);
  const Size content{std::max(round_half_even(source.width * ratio), 1),
                     std::max(round_half_even(source.height * ratio), 1)};
  Size spare{recipe.size.width - content.width, recipe.size.height - content.height};
  if (recipe.fit == Fit::rect) spare = {spare.width % recipe.stride, spare.height % recipe.stride};
  const int left = spare.width / 2;
  const int top = spare.height / 2;
  return start.resize(content).pad({left, top, spare.width - left, spare.height - top});
}

/// The sides are truncated.
ImageInfo top_left(const ImageInfo& start, const Recipe& recipe) {
  const auto [width, height] = start.size();
  const double ratio = std::min(1.0 * recipe.size.width / width, 1.0 * recipe.size.height / height);
  const Size content{std::max(static_cast<int>(width * ratio), 1), std::max(static_cast<int>(height * ratio), 1)};
  return start.resize(content).pad({0, 0, recipe.size.width - content.width, recipe.size.height - content.height});
}

ImageInfo cropped(const ImageInfo& resized, const Recipe& recipe) {
  if (!recipe.resampling.arithmetic.crops_round_down) return resized.center_crop(recipe.size);
  const auto [width, height] = recipe.size;
  return resized.crop({(resized.size().width - width) / 2, (resized.size().height - height) / 2, width, height});
}

Size before_crop(const Recipe& recipe) {
  const auto larger = [&](int side) {
    const double exact = side / recipe.resampling.crop_fraction;
    return recipe.resampling.arithmetic.size_before_crop_rounds_down ? static_cast<int>(exact) : round_half_even(exact);
  };
  return recipe.resampling.before_crop.value_or(Size{larger(recipe.size.width), larger(recipe.size.height)});
}

/// ImageInfo has no words for most of Pillow's filters, and counts those as antialiased.
Interpolation interpolation_of(const Recipe& recipe, Interpolation usual) {
  const std::optional<Filter> filter = recipe.resampling.filter;
  if (!filter) return recipe.resampling.interpolation.value_or(usual);
  if (filter == Filter::nearest) return Interpolation::nearest;
  return filter == Filter::bicubic ? Interpolation::bicubic : Interpolation::bilinear_antialiased;
}

ImageInfo stretch(const ImageInfo& start, const Recipe& recipe, Interpolation usual) {
  return cropped(start.resize(before_crop(recipe), interpolation_of(recipe, usual)), recipe);
}

ImageInfo resize(const ImageInfo& start, Size size, const Recipe& recipe) {
  return start.resize(size, interpolation_of(recipe, Interpolation::bilinear));
}

Size scaled(Size size, double ratio) {
  constexpr double kLongest = 1 << 30;
  const auto side = [&](int length) { return round_half_even(std::clamp(length * ratio, 1.0, kLongest)); };
  return {side(size.width), side(size.height)};
}

double shorter_of(Size size) { return std::min(size.width, size.height); }
double longer_of(Size size) { return std::max(size.width, size.height); }

ImageInfo center_crop(const ImageInfo& start, const Recipe& recipe) {
  constexpr Interpolation kUsual = Interpolation::bilinear_antialiased;
  const auto [side, other_side] = before_crop(recipe);
  if (side != other_side) return stretch(start, recipe, kUsual);
  if (recipe.resampling.arithmetic.sizes_round_to_nearest)
    return cropped(resize(start, scaled(start.size(), side / shorter_of(start.size())), recipe), recipe);
  return cropped(start.resize_shorter(side, std::nullopt, interpolation_of(recipe, kUsual)), recipe);
}

/// Transformers' sizes: where the longer side is the limit, the shorter one is rounded and the longer one truncated.
ImageInfo shorter_side(const ImageInfo& start, const Recipe& recipe) {
  const auto [width, height] = start.size();
  const double shorter = shorter_of(start.size());
  const double longer = longer_of(start.size());
  double side = shorter_of(recipe.size);
  const double longest = std::round(side * recipe.resampling.longest_ratio);
  if (longer / shorter * side > longest) side = longest * shorter / longer;
  if (recipe.resampling.arithmetic.sizes_round_to_nearest)
    return resize(start, scaled(start.size(), side / shorter), recipe);

  const int new_shorter = std::max(round_half_even(side), 1);
  const auto new_longer =
      static_cast<int>(new_shorter == shorter ? std::min(longer, 2 * longest) : side * longer / shorter);
  return resize(start, width < height ? Size{new_shorter, new_longer} : Size{new_longer, new_shorter}, recipe);
}

ImageInfo inside(const ImageInfo& start, const Recipe& recipe) {
  const Size source = start.size();
  const Size size = scaled(
      source, std::min(longer_of(recipe.size) / longer_of(source), shorter_of(recipe.size) / shorter_of(source)));
  const auto rounded_up = [stride = recipe.stride](int side) { return (side + stride - 1) / stride * stride; };
  return resize(start, {rounded_up(size.width), rounded_up(size.height)}, recipe);
}

ImageInfo limited(const ImageInfo& picture, const Recipe& recipe) {
  constexpr double kLongest = 4000;
  const int stride = recipe.stride;
  const auto [width, height] = picture.size();
  const ImageInfo start = width + height < 2 * stride
                              ? picture.pad({0, 0, std::max(stride - width, 0), std::max(stride - height, 0)})
                              : picture;

  const double limit = longer_of(recipe.size);
  const double ratio = recipe.fit == Fit::at_most ? std::min(limit / longer_of(start.size()), 1.0)
                                                  : std::max(limit / shorter_of(start.size()), 1.0);
  const Point wanted{std::floor(start.size().width * ratio), std::floor(start.size().height * ratio)};
  const double cut = std::min(std::max(kLongest, limit) / std::max(wanted.x, wanted.y), 1.0);
  const auto side = [&](double length) {
    return std::max(round_half_even(std::floor(length * cut) / stride), 1) * stride;
  };
  return resize(start, {side(wanted.x), side(wanted.y)}, recipe);
}

ImageInfo line(const ImageInfo& start, const Recipe& recipe) {
  constexpr double kWidest = 3200;
  const double usual = recipe.size.width;
  const double natural = recipe.size.height * (static_cast<double>(start.size().width) / start.size().height);
  const auto canvas = static_cast<int>(recipe.fit == Fit::line ? std::max(std::min(natural, kWidest), usual) : usual);
  const auto width = static_cast<int>(std::min<double>(std::ceil(natural), canvas));
  return resize(start, {width, recipe.size.height}, recipe).pad({.right = canvas - width});
}

ImageInfo fitted(const ImageInfo& start, const Recipe& recipe) {
  switch (recipe.fit) {
    case Fit::stretch: return stretch(start, recipe, Interpolation::bilinear);
    case Fit::center_crop: return center_crop(start, recipe);
    case Fit::square_crop: return resize(start.crop(middle_square(start.size())), recipe.size, recipe);
    case Fit::top_left: return top_left(start, recipe);
    case Fit::shorter_side: return shorter_side(start, recipe);
    case Fit::inside: return inside(start, recipe);
    case Fit::original: return start;
    case Fit::at_most:
    case Fit::at_least: return limited(start, recipe);
    case Fit::line:
    case Fit::short_line: return line(start, recipe);
    default: return letterbox(start, recipe);
  }
}

}  // namespace

ImageInfo plan_input(const Recipe& recipe, Size source) { return plan_input(recipe, ImageInfo(source, recipe.colors)); }

ImageInfo plan_input(const Recipe& recipe, const ImageInfo& start) {
  ImageInfo geometry = fitted(start, recipe);
  if (recipe.type == ElementType::uint8) return geometry;
  const int channels = channel_count(recipe.colors);
  const auto& [mean, deviation] = recipe.levels;
  return geometry.normalize({mean.begin(), mean.begin() + channels}, {deviation.begin(), deviation.begin() + channels});
}

}  // namespace tercel
