#pragma once

#include <optional>
#include <vector>
#include "formats/named/weights.h"

namespace tercel {

struct ResidualBlock {
  std::vector<ConvNorm> units;  ///< The third exists only in a bottleneck.
  ConvNorm shortcut;            ///< Exists only where the shape changes.
  std::int64_t stride = 1;
  std::int64_t dilation = 1;
  bool strides_first = false;   ///< A bottleneck shrinks in its first unit, and not in its second.
  bool shortcut_pools = false;  ///< The shortcut shrinks by averaging, and not by a stride.
  std::optional<Weights> squeeze_excite;
};

Expr residual_block(ResidualBlock block, const Expr& x, const Activation& act);

/// The pool that follows a ResNet's stem.
inline Expr halved_by_pool(const Expr& map) {
  return max_pool(map, {.size = {3, 3}, .strides = {2, 2}, .padding = {1, 1}});
}

/// The last map of a ResNet with timm's names, which are also torchvision's. If `dilated`, its stride is 16.
Expr timm_resnet_features(const Weights& weights, const Expr& pictures, bool dilated);

}  // namespace tercel
