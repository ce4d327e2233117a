#pragma once

#include <vector>

#include "evaluation/dataset.h"

// A dataset that is one JSON file in COCO's form, and its pictures.

namespace tercel {

bool is_coco_json(const fs::path& location);

/// They are looked for where COCO and labelling tools put them.
std::vector<fs::path> coco_pictures(const fs::path& json);

/// Crowds are left out.
Dataset read_coco(const fs::path& json, const ModelInfo& model, const DatasetOptions& options,
                  const std::stop_token& stop);

}  // namespace tercel
