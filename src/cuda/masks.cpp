#include "cuda/kernels/masks.h"

#include <algorithm>

#include "cuda/processor.h"
#include "geometry/shapes.h"
#include "tasks/masks.h"

namespace tercel::cuda {
namespace {

std::size_t area_of(Rect rect) { return rect.empty() ? 0 : static_cast<std::size_t>(rect.width) * rect.height; }

/// The masks that one pair of launches makes.
struct Round {
  std::vector<MaskOrder> orders;
  std::size_t logits = 0;
  std::size_t pixels = 0;

  /// Takes the first boxes: all, unless their masks would need too much of the GPU's memory.
  Round(const MaskDecoder& decoder, std::span<const Box> boxes) {
    constexpr std::size_t kMostElements = std::size_t{1} << 26;
    constexpr std::size_t kMostItems = 65'535;  // Of a launch.
    while (orders.size() < std::min(boxes.size(), kMostItems) && logits + pixels < kMostElements) {
      const Box& box = boxes[orders.size()];
      const Rect region = pixels_within(box, decoder.canvas());
      const MaskOrder& order =
          orders.emplace_back(decoder.support(box), region.empty() ? Rect{} : region, logits, pixels);
      logits += area_of(order.support);
      pixels += area_of(order.region);
    }
  }
};

}  // namespace

std::vector<Mask> Processor::make_masks(const Tensor& prototypes, const ImageInfo& geometry, bool retina,
                                        std::span<const Box> boxes, std::span<const float> coefficients) {
  const MaskDecoder decoder(prototypes, geometry, retina);
  const auto terms = static_cast<std::size_t>(prototypes.shape()[0]);
  const Size size{static_cast<int>(prototypes.shape()[2]), static_cast<int>(prototypes.shape()[1])};
  std::vector<Mask> masks;
  while (masks.size() < boxes.size()) {
    const Round round(decoder, boxes.subspan(masks.size()));
    const std::size_t count = round.orders.size();
    Parcel parcel(up_, count * (sizeof(MaskOrder) + terms * sizeof(float)) + 2 * Parcel::kAlignment);
    const auto* orders = parcel.add<MaskOrder>(round.orders);
    const float* weights = parcel.add(coefficients.subspan(masks.size() * terms, count * terms));
    parcel.send(stream_);

    auto* logits = scratch_.reserve<float>(round.logits);
    const Tensor pixels = down_.device.tensor(ElementType::uint8, {static_cast<std::int64_t>(round.pixels)});
    stream_.launch(MaskLogits{orders, weights, terms, prototypes.elements<const float>().data(), size, logits},
                   round.logits / count, count);
    stream_.launch(MaskPixels{orders, logits, decoder.steps().size() > 1, decoder.steps().front(),
                              decoder.steps().back(), pixels.elements<std::uint8_t>().data()},
                   round.pixels / count, count);
    const std::span made = stream_.download(pixels, down_.host).elements<const std::uint8_t>();
    stream_.wait();
    for (const MaskOrder& order : round.orders) {
      const std::span own = made.subspan(order.first_pixel, area_of(order.region));
      masks.emplace_back(decoder.canvas(), order.region, std::vector(own.begin(), own.end()));
    }
  }
  return masks;
}

}  // namespace tercel::cuda
