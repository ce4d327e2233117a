#include <algorithm>
#include <cmath>

#include "preprocess/preprocess.h"

namespace tercel {
namespace {

template <class Element>
void write_planes(const Tensor& planes, const Recipe& recipe, const Levels& levels, const Tensor& target,
                  auto convert) {
  const std::int64_t channels = planes.shape()[0];
  const bool interleaves = recipe.layout == TensorLayout::nhwc;
  for (std::int64_t c = 0; c < channels; ++c) {
    const std::span plane = planes[recipe.colors == PixelFormat::bgr ? 2 - c : c].elements<const float>();
    const std::size_t level = recipe.colors == PixelFormat::bands ? 0 : c;
    const float gain = 255 / levels.deviation.at(level);
    const float offset = levels.mean.at(level) / levels.deviation.at(level);
    Element* first = target.elements<Element>().data() + (interleaves ? c : c * plane.size());
    const std::size_t step = interleaves ? channels : 1;
    for (std::size_t i = 0; i < plane.size(); ++i) first[i * step] = convert(plane[i] * gain - offset);
  }
}

}  // namespace

void preprocess(const Tensor& planes, const Recipe& recipe, const Tensor& target) {
  if (recipe.type == ElementType::uint8) {
    return write_planes<std::uint8_t>(planes, recipe, {.deviation = {1, 1, 1}}, target, [](float level) {
      return static_cast<std::uint8_t>(level > 0 ? std::lround(std::min(level, 255.0F)) : 0);
    });
  }
  if (recipe.type == ElementType::float16)
    return write_planes<std::uint16_t>(planes, recipe, recipe.levels, target, to_float16);
  write_planes<float>(planes, recipe, recipe.levels, target, [](float value) { return value; });
}

}  // namespace tercel
