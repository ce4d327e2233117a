#include <algorithm>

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

ImageInfo center_crop(const ImageInfo& start, Size size) {
  if (size.width != size.height) return start.resize(size, Interpolation::bilinear_antialiased);
  return start.resize_shorter(size.width, std::nullopt, Interpolation::bilinear_antialiased).center_crop(size);
}

ImageInfo fitted(const ImageInfo& start, const Recipe& recipe) {
  switch (recipe.fit) {
    case Fit::stretch: return start.resize(recipe.size);
    case Fit::center_crop: return center_crop(start, recipe.size);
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
