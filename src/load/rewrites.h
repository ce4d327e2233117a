#pragma once

#include "backends/tensorrt/release.h"
#include "formats/model_file.h"
#include "passes/passes.h"

namespace tercel {

struct Calibration;

/// Which passes a graph is to go through, for a call or for an export. By default none.
struct Rewrites {
  struct FixedInput {
    std::optional<int> batch;
    bool size = false;  ///< At the metadata's `imgsz`.
  };

  bool brings_weights_inside = false;  ///< From files of their own.
  bool finishes = false;               ///< With its family's own pass.
  const Calibration* calibration = nullptr;
  FreeAxes free;
  bool augments = false;
  /// Ends a raw head with NMS, or an NMS-free head with its best pairs. The metadata must have the head's layout.
  std::optional<RowSelection> rows;
  bool exposes_layers = false;
  std::vector<int> embed;  ///< Layers, in order.
  bool settles_transforms = false;
  bool imgsz_is_chosen = false;  ///< By the user, which a classifier's transforms may give way to.
  std::optional<FixedInput> fixed;
  std::optional<std::int64_t> opset;
  std::optional<tensorrt::Release> tensorrt;
  bool half = false;
};

/// Applies the passes to a copy of the file's graph, and keeps `metadata` true of it.
GraphModel rewritten(const ModelFile& file, const Rewrites& rewrites, Metadata& metadata);

/// The outcome of a rewrite that a model can do without.
template <class T>
struct Attempt {
  std::optional<T> value;
  std::string reason;  ///< Why there is no value.
};

/// Runs `rewrite` if the file has a graph in memory. A model that cannot be rewritten still runs as it is.
template <class Rewrite>
auto attempt(const ModelFile& file, Rewrite rewrite) -> Attempt<decltype(rewrite())> {
  if (!file.graph) return {.reason = "only its runtime reads it"};
  if (!file.is_held()) return {.reason = "it is too large to be held in memory, or its weights are missing"};
  try {
    return {rewrite()};
  } catch (const std::exception& error) {
    return {.reason = error.what()};
  }
}

}  // namespace tercel
