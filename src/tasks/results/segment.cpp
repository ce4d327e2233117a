#include <algorithm>

#include "tasks/masks.h"
#include "tasks/results/results.h"

namespace tercel {

void add_masks(const Candidates& chosen, bool retina, Result& result) {
  const MaskDecoder decoder(chosen.prototypes, result.geometry, retina);
  std::vector<float> coefficients(chosen.prototypes.shape()[0]);
  for (std::size_t i = 0; i < chosen.boxes.size(); ++i) {
    const Candidate& candidate = chosen.boxes[i];
    Detection& detection = result.detections[i];
    for (std::size_t k = 0; k < coefficients.size(); ++k) coefficients[k] = chosen.extras(candidate, k);
    Mask mask = decoder.decode(coefficients, retina ? detection.box : candidate.box.widened());
    if (std::ranges::find(mask.pixels(), 1) != mask.pixels().end()) detection.mask = std::move(mask);
  }
  std::erase_if(result.detections, [](const Detection& detection) { return !detection.mask; });
  result.retina_masks = retina;
}

}  // namespace tercel
