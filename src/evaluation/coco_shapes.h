#pragma once

#include <nlohmann/json_fwd.hpp>

#include "evaluation/labels.h"

namespace tercel {

/// What an entry of COCO's "annotations" gives for this head, on a picture of this size. Nothing for a crowd, for a box
/// without an area, or for a pose without a labelled keypoint. Throws if it lacks what the task needs.
std::optional<Label> read_coco_shape(const nlohmann::json& annotation, Size picture, const HeadLayout& head);

}  // namespace tercel
