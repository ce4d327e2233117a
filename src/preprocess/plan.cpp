#include <algorithm>
#include <cmath>

#include "geometry/shapes.h"
#include "preprocess/preprocess.h"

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

ImageInfo cropped(const ImageInfo& resized, const Recipe& recipe) {
  if (!recipe.resampling.as_transformers) return resized.center_crop(recipe.size);
  const auto [width, height] = recipe.size;
  return resized.crop({(resized.size().width - width) / 2, (resized.size().height - height) / 2, width, height});
}

int before_crop(int side, const Recipe& recipe) { return round_half_even(side / recipe.resampling.crop_fraction); }

ImageInfo stretch(const ImageInfo& start, const Recipe& recipe, Interpolation usual) {
  const Size size{before_crop(recipe.size.width, recipe), before_crop(recipe.size.height, recipe)};
  return cropped(start.resize(size, recipe.resampling.interpolation.value_or(usual)), recipe);
}

ImageInfo center_crop(const ImageInfo& start, const Recipe& recipe) {
  constexpr Interpolation kUsual = Interpolation::bilinear_antialiased;
  if (recipe.size.width != recipe.size.height) return stretch(start, recipe, kUsual);
  return cropped(start.resize_shorter(before_crop(recipe.size.width, recipe), std::nullopt,
                                      recipe.resampling.interpolation.value_or(kUsual)),
                 recipe);
}

/// Transformers' sizes: where the longer side is the limit, the shorter one is rounded and the longer one truncated.
ImageInfo shorter_side(const ImageInfo& start, const Recipe& recipe) {
  const auto [width, height] = start.size();
  const double shorter = std::min(width, height);
  const double longer = std::max(width, height);
  double side = std::min(recipe.size.width, recipe.size.height);
  const double longest = std::round(side * recipe.resampling.longest_ratio);
  if (longer / shorter * side > longest) side = longest * shorter / longer;

  const int new_shorter = std::max(round_half_even(side), 1);
  const auto new_longer =
      static_cast<int>(new_shorter == shorter ? std::min(longer, 2 * longest) : side * longer / shorter);
  return start.resize(width < height ? Size{new_shorter, new_longer} : Size{new_longer, new_shorter},
                      recipe.resampling.interpolation.value_or(Interpolation::bilinear));
}

ImageInfo fitted(const ImageInfo& start, const Recipe& recipe) {
  switch (recipe.fit) {
    case Fit::stretch: return stretch(start, recipe, Interpolation::bilinear);
    case Fit::center_crop: return center_crop(start, recipe);
    case Fit::shorter_side: return shorter_side(start, recipe);
    default: return letterbox(start, recipe);
  }
}

}  // namespace

ImageInfo plan_input(const Recipe& recipe, Size source) {
  ImageInfo geometry = fitted(ImageInfo(source, recipe.colors), recipe);
  if (recipe.type == ElementType::uint8) return geometry;
  const int channels = channel_count(recipe.colors);
  return geometry.normalize({recipe.mean.begin(), recipe.mean.begin() + channels},
                            {recipe.deviation.begin(), recipe.deviation.begin() + channels});
}

}  // namespace tercel
