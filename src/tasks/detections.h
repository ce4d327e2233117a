#pragma once

#include <vector>

#include "spec/candidates.h"
#include "spec/model_info.h"
#include "tercel/result.h"

namespace tercel {

/// Takes the chosen candidates back to the original picture, with what their task adds to a box. For segment, those
/// whose mask is empty are dropped.
std::vector<Detection> to_detections(const Candidates& candidates, const HeadLayout& head, const ImageInfo& geometry,
                                     bool retina_masks);

}  // namespace tercel
