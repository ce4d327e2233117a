#include "preprocess/floats.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "base/pixels.h"
#include "preprocess/rules.h"

namespace tercel {
namespace {

/// For each pixel along one axis of the result, the weights of `width` source pixels in a row.
class AxisWeights {
 public:
  AxisWeights(int source, int target, bool antialiased) {
    const float scale = static_cast<float>(source) / static_cast<float>(target);
    const float reach = antialiased ? std::max(scale, 1.0F) : 1;
    width_ = std::min(static_cast<int>(std::ceil(2 * reach)), source);
    for (int index = 0; index < target; ++index) {
      const float center = (static_cast<float>(index) + 0.5F) * scale - 0.5F;
      firsts_.push_back(std::clamp(static_cast<int>(std::floor(center - reach)) + 1, 0, source - width_));
      for (int pixel = firsts_.back(); pixel < firsts_.back() + width_; ++pixel)
        weights_.push_back(std::max(1 - std::abs(static_cast<float>(pixel) - center) / reach, 0.0F));
      const std::span<float> added = std::span(weights_).last(width_);
      const float sum = std::accumulate(added.begin(), added.end(), 0.0F);
      for (float& weight : added) weight /= sum;
    }
  }

  std::ptrdiff_t first(int index) const { return firsts_[index]; }
  std::span<const float> of(std::size_t index) const { return std::span(weights_).subspan(index * width_, width_); }

 private:
  int width_;
  std::vector<int> firsts_;
  std::vector<float> weights_;
};

/// One row of the result, still as wide as the picture and with its channels interleaved.
void blend_rows(const Image& image, const AxisWeights& rows, int y, std::span<float> blended) {
  std::ranges::fill(blended, 0);
  for (auto source = static_cast<int>(rows.first(y)); const float weight : rows.of(y)) {
    const std::uint8_t* bytes = image.row(source++);
    for (std::size_t i = 0; i < blended.size(); ++i) blended[i] += weight * static_cast<float>(bytes[i]);
  }
}

/// `convert` makes an element of a float.
template <class T>
void write_elements(const Image& image, const Recipe& recipe, const ImageInfo& geometry, std::span<T> elements,
                    auto convert) {
  const auto [width, height] = geometry.size();
  const bool antialiased = geometry.interpolation() == Interpolation::bilinear_antialiased;
  const AxisWeights rows(image.height(), height, antialiased);
  const AxisWeights columns(image.width(), width, antialiased);
  const bool is_planar = recipe.layout == TensorLayout::nchw;
  const std::size_t step = is_planar ? 1 : recipe.channels();
  const std::size_t plane = is_planar ? elements.size() / recipe.channels() : 1;
  const int pixel_size = image.channels();

  std::vector<float> blended(static_cast<std::size_t>(image.width()) * pixel_size);
  for (int y = 0; y < height; ++y) {
    blend_rows(image, rows, y, blended);
    for (int c = 0; c < recipe.channels(); ++c) {
      const float* levels = blended.data() + channel_offset(image.format(), channel_offset(recipe.colors, c));
      const float mean = recipe.levels.mean.at(c);
      const float deviation = recipe.levels.deviation.at(c);
      T* next = elements.data() + c * plane + y * step * width;
      for (int x = 0; x < width; ++x, next += step) {
        float level = 0;
        for (std::ptrdiff_t source = columns.first(x); const float weight : columns.of(x))
          level += weight * levels[source++ * pixel_size];
        *next = convert((level - mean) / deviation);
      }
    }
  }
}

}  // namespace

bool resizes_as_floats(const Recipe& recipe, const ImageInfo& geometry) {
  if (!recipe.resampling.arithmetic.resizes_floats || recipe.resampling.filter) return false;
  const Interpolation filter = geometry.interpolation().value_or(Interpolation::bilinear);
  return (recipe.type == ElementType::float32 || recipe.type == ElementType::float16) &&
         (filter == Interpolation::bilinear || filter == Interpolation::bilinear_antialiased) &&
         Footprint(geometry.original_size(), geometry).placed == to_rect(geometry.size());
}

void write_resized_floats(const Image& image, const Recipe& recipe, const ImageInfo& geometry, const Tensor& target) {
  if (recipe.type == ElementType::float16)
    return write_elements(image, recipe, geometry, target.elements<std::uint16_t>(), to_float16);
  write_elements(image, recipe, geometry, target.elements<float>(), std::identity());
}

}  // namespace tercel
