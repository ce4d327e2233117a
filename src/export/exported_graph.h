#pragma once

#include "export/options.h"
#include "formats/exported_metadata.h"
#include "load/stage.h"

namespace tercel {

/// A model as it is to be written.
struct ExportedGraph {
  std::string name;  ///< Of the model, for messages.
  GraphModel graph;
  Metadata metadata;
  ExportRecord record;
  bool has_recipe = false;  ///< The metadata is known, and not guessed, so it is written.
};

/// Applies the passes that the options ask for. Warns of those that have no effect on this model. The
/// calibration is null but for 8 bits.
ExportedGraph prepare_export(const Stage& stage, const ExportOptions& options, const Calibration* calibration);

}  // namespace tercel
