#include "tasks/masks.h"

#include <algorithm>
#include <cmath>

#include "geometry/shapes.h"
#include "tasks/kernels.h"

namespace tercel {
namespace {

/// A block of a map of logits.
struct Patch {
  Rect region;
  std::vector<float> values;

  explicit Patch(Rect block) : region(block), values(static_cast<std::size_t>(block.width) * block.height) {}
  float* row(int y) { return values.data() + static_cast<std::size_t>(y - region.y) * region.width; }
};

/// Writes `store(logit)` for each pixel of `region`, row by row.
template <class T, class Store>
void resize(Patch& source, const MapResize& axes, Rect region, T* out, Store store) {
  std::vector<Tap> columns(region.width);
  for (int x = 0; x < region.width; ++x) columns[x] = axes.x[region.x + x];
  Patch wide({region.x, source.region.y, region.width, source.region.height});
  for (int y = source.region.y; y < source.region.bottom(); ++y) {
    const float* row = source.row(y);
    std::ranges::transform(columns, wide.row(y), [&, left = source.region.x](const Tap& tap) {
      return tap.blend(row[tap.first - left], row[tap.second - left]);
    });
  }
  for (int y = region.y; y < region.bottom(); ++y) {
    const Tap tap = axes.y[y];
    const float* upper = wide.row(tap.first);
    out = std::transform(upper, upper + region.width, wide.row(tap.second), out,
                         [=](float above, float below) { return store(tap.blend(above, below)); });
  }
}

/// Fills `block`, which lies within the patch.
void mix(const Tensor& prototypes, std::span<const float> coefficients, Rect block, Patch& logits) {
  const auto width = static_cast<std::size_t>(prototypes.shape()[2]);
  const std::size_t plane = width * prototypes.shape()[1];
  for (int y = block.y; y < block.bottom(); ++y) {
    kernels::weighted_sum(prototypes.elements<const float>().data() + y * width + block.x, plane, coefficients.data(),
                          coefficients.size(), block.width, logits.row(y) + (block.x - logits.region.x));
  }
}

/// The least of 1, 2 and 4 that puts the edges of the content on whole pixels of the enlarged prototypes.
int aligning_factor(Size prototypes, const ImageInfo& geometry) {
  const Padding padding = geometry.padding();
  const Size input = geometry.size();
  for (const int factor : {1, 2}) {
    const auto whole_x = [&](std::int64_t pixels) { return pixels * prototypes.width * factor % input.width == 0; };
    const auto whole_y = [&](std::int64_t pixels) { return pixels * prototypes.height * factor % input.height == 0; };
    if (whole_x(padding.left) && whole_x(padding.right) && whole_y(padding.top) && whole_y(padding.bottom))
      return factor;
  }
  return 4;
}

}  // namespace

MaskDecoder::MaskDecoder(const Tensor& prototypes, const ImageInfo& geometry, bool retina) : prototypes_(prototypes) {
  const Size size{static_cast<int>(prototypes.shape()[2]), static_cast<int>(prototypes.shape()[1])};
  if (!retina) {
    steps_.emplace_back(to_rect(size), geometry.size());
    return;
  }
  const int factor = aligning_factor(size, geometry);
  const Size enlarged{size.width * factor, size.height * factor};
  if (factor > 1) steps_.emplace_back(to_rect(size), enlarged);

  Rect content = round_to_rect(geometry.resize(enlarged).content());
  // With prototypes coarser than a quarter of the input, a sliver of a picture can round to nothing.
  content = {std::min(content.x, enlarged.width - 1), std::min(content.y, enlarged.height - 1),
             std::max(content.width, 1), std::max(content.height, 1)};
  steps_.emplace_back(content, geometry.original_size());
}

Rect MaskDecoder::support(const Box& box) const {
  Rect region = pixels_within(box, canvas());
  if (region.empty()) return {};
  for (std::size_t i = steps_.size(); i-- > 0;) region = steps_[i].support(region);
  return region;
}

Mask MaskDecoder::decode(std::span<const float> coefficients, const Box& box) const {
  const Rect region = pixels_within(box, canvas());
  if (region.empty()) return {canvas(), region, {}};

  const MapResize& first = steps_.front();
  const MapResize& last = steps_.back();
  const bool enlarges = steps_.size() > 1;
  const Rect before_last = last.support(region);

  Patch logits(support(box));
  mix(prototypes_, coefficients, logits.region, logits);
  if (enlarges) {
    Patch enlarged(before_last);
    resize(logits, first, before_last, enlarged.values.data(), [](float logit) { return logit; });
    logits = std::move(enlarged);
  }

  std::vector<std::uint8_t> pixels(static_cast<std::size_t>(region.width) * region.height);
  resize(logits, last, region, pixels.data(), [](float logit) -> std::uint8_t { return logit > 0 ? 1 : 0; });
  return {canvas(), region, std::move(pixels)};
}

Mask MaskDecoder::decode_cropping_first(std::span<const float> coefficients, const Box& box) const {
  const Size coarse{static_cast<int>(prototypes_.shape()[2]), static_cast<int>(prototypes_.shape()[1])};
  const ImageInfo to_coarse = ImageInfo(canvas()).resize(coarse);
  const Rect kept = intersection(pixels_within(to_coarse.to_current(box), coarse), support(box));
  const Rect region = pixels_within(to_coarse.to_original(to_box(kept)), canvas());
  if (region.empty()) return {canvas(), {}, {}};

  Patch chances(steps_.front().support(region));
  mix(prototypes_, coefficients, kept, chances);
  for (int y = kept.y; y < kept.bottom(); ++y) {
    for (float& value : std::span(chances.row(y) + (kept.x - chances.region.x), kept.width))
      value = 1 / (1 + std::exp(-value));
  }
  std::vector<std::uint8_t> pixels(static_cast<std::size_t>(region.width) * region.height);
  resize(chances, steps_.front(), region, pixels.data(),
         [](float chance) -> std::uint8_t { return chance > 0.5F ? 1 : 0; });
  return {canvas(), region, std::move(pixels)};
}

}  // namespace tercel
