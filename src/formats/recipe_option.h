#pragma once

#include <string_view>

#include "formats/model_file.h"

// How pictures are prepared for a classifier whose file does not say, and what its scores are.

namespace tercel {

/// Replaces the metadata's recipe with that of `recipe=`: "imagenet", "ultralytics", or a map of `preprocess`'s fields.
void apply_recipe(std::string_view recipe, Metadata& metadata);

/// Whether the file states its recipe, or is recognisably one of Ultralytics' classifiers.
bool has_known_recipe(const ModelFile& file, bool gives_logits);

/// Whether the graph's first output comes from a linear layer, with no softmax or sigmoid after it.
bool ends_in_logits(const GraphModel& model);

}  // namespace tercel
