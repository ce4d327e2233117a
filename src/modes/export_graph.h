#pragma once

#include "formats/exported_metadata.h"
#include "formats/model_file.h"
#include "keys/export_keys.h"

namespace tercel {

/// A model as it is to be written.
struct ExportedGraph {
  GraphModel graph;
  Metadata metadata;
  ExportRecord record;
  bool has_recipe = false;  ///< The metadata is known, and not guessed, so it is written.
};

/// Applies the passes that the settings ask for. Warns of those that have no effect on this model.
ExportedGraph prepare_export(const ModelFile& file, const ExportSettings& settings);

}  // namespace tercel
