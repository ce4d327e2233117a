#include <algorithm>

#include "base/limits.h"
#include "geometry/shapes.h"
#include "tasks/masks.h"
#include "tasks/results/results.h"

namespace tercel {
namespace {

std::vector<Mask> decode_masks(const HeadValues& values, const MaskDecoder& decoder, std::span<const Box> boxes,
                               std::span<const float> coefficients) {
  if (values.fill_prototypes) {
    std::vector<Rect> regions(boxes.size());
    std::ranges::transform(boxes, regions.begin(), [&](const Box& box) { return decoder.support(box); });
    values.fill_prototypes(regions);
  }
  const std::size_t terms = coefficients.size() / boxes.size();
  std::vector<Mask> masks(boxes.size());
  for (std::size_t i = 0; i < masks.size(); ++i)
    masks[i] = decoder.decode(coefficients.subspan(i * terms, terms), boxes[i]);
  return masks;
}

}  // namespace

void add_masks(const Candidates& chosen, const HeadValues& values, const Selection& selection, Result& result) {
  const bool retina = selection.retina_masks;
  const Size coarse{static_cast<int>(values.prototypes.shape()[2]), static_cast<int>(values.prototypes.shape()[1])};
  const ImageInfo to_canvas =
      ImageInfo(result.geometry.size())
          .resize(selection.purpose == Purpose::validation_with_coarse_masks ? coarse : result.geometry.size());
  std::vector<Box> boxes;
  std::vector<float> coefficients;
  for (const Candidate& candidate : chosen.boxes) {
    boxes.push_back(retina ? result.detections[boxes.size()].box : to_canvas.to_current(candidate.box.widened()));
    for (std::int64_t k = 0; k < values.prototypes.shape()[0]; ++k) coefficients.push_back(chosen.extras(candidate, k));
  }
  std::size_t pixels = 0;
  for (const Box& box : boxes) {
    const Rect region = pixels_within(box, retina ? result.size() : to_canvas.size());
    pixels += static_cast<std::size_t>(region.width) * region.height;
  }
  limits::kMaskPixels.check(pixels, "the area of its masks");
  std::vector<Mask> masks =
      values.make_masks
          ? values.make_masks(boxes, coefficients)
          : decode_masks(values, MaskDecoder(values.prototypes, retina ? result.geometry : to_canvas, retina), boxes,
                         coefficients);
  for (std::size_t i = 0; i < masks.size(); ++i) {
    if (selection.purpose != Purpose::prediction || std::ranges::find(masks[i].pixels(), 1) != masks[i].pixels().end())
      result.detections[i].mask = std::move(masks[i]);
  }
  std::erase_if(result.detections, [](const Detection& detection) { return !detection.mask; });
  result.retina_masks = retina;
}

}  // namespace tercel
