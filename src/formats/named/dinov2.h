#pragma once

#include <vector>
#include "formats/named/weights.h"
#include "formats/network/network.h"

namespace tercel {

// DINOv2's vision transformer, with the names that Transformers and RF-DETR give its weights.

struct Dinov2Settings {
  int heads = 0;
  float epsilon = 1e-6F;
  bool antialiases_positions = false;  ///< When their table is resized to another grid of patches.
  int windows = 1;                     ///< Along each side. Most layers then attend within a window only.
};

/// The last layer's tokens, normalised: the class token, any registers, and the patches.
Expr dinov2_tokens(const Weights& weights, const Pictures& pictures, const Dinov2Settings& settings);

/// The normalised patches after so many layers, as maps. The layers with those indices see all windows.
Exprs dinov2_maps(const Weights& weights, const Pictures& pictures, const Dinov2Settings& settings,
                  const std::vector<int>& depths);

}  // namespace tercel
