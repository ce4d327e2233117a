#include <algorithm>

#include "tasks/masks.h"
#include "tasks/results/results.h"

namespace tercel {

void add_masks(const Candidates& chosen, const HeadValues& values, bool retina, Result& result) {
  const MaskDecoder decoder(values.prototypes, result.geometry, retina);
  const auto box = [&](std::size_t i) { return retina ? result.detections[i].box : chosen.boxes[i].box.widened(); };
  if (values.fill_prototypes) {
    std::vector<Rect> regions(chosen.boxes.size());
    for (std::size_t i = 0; i < regions.size(); ++i) regions[i] = decoder.support(box(i));
    values.fill_prototypes(regions);
  }

  std::vector<float> coefficients(values.prototypes.shape()[0]);
  for (std::size_t i = 0; i < chosen.boxes.size(); ++i) {
    const Candidate& candidate = chosen.boxes[i];
    Detection& detection = result.detections[i];
    for (std::size_t k = 0; k < coefficients.size(); ++k) coefficients[k] = chosen.extras(candidate, k);
    Mask mask = decoder.decode(coefficients, box(i));
    if (std::ranges::find(mask.pixels(), 1) != mask.pixels().end()) detection.mask = std::move(mask);
  }
  std::erase_if(result.detections, [](const Detection& detection) { return !detection.mask; });
  result.retina_masks = retina;
}

}  // namespace tercel
