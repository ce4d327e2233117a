#pragma once

#include "backends/tensorrt/release.h"
#include "graph/graph.h"

namespace tercel::tensorrt {

struct Target {
  Release release = Release::v11;
  bool half = false;  ///< The graph is to compute in float16.
  int minor = 0;      ///< Of the version. What fits one also fits the later ones of its release.
};

/// Rewrites a model, whose weights are inside it, into what this release's ONNX parser and builder take. The numbers
/// stay, but for float64, which becomes float32. Throws an Error of kind `model` that lists every node that is left
/// and that the release cannot run.
void legalise(GraphModel& model, const Target& target);

}  // namespace tercel::tensorrt
