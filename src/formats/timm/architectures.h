#pragma once

#include <string_view>
#include "formats/named/weights.h"
#include "formats/network/network.h"

namespace tercel {

// The networks of the timm library, from normalised pictures to the vectors, [batch, width], that their classifiers
// read. The weights' shapes give the widths and depths, and the architecture's name gives the rest.

Expr convnext_vectors(std::string_view name, const Weights& weights, const Pictures& pictures);
/// EfficientNet in both versions and its Lite form, and MobileNetV2 and V3, which timm builds from the same blocks.
Expr efficientnet_vectors(std::string_view name, const Weights& weights, const Pictures& pictures);
Expr timm_vit_vectors(std::string_view name, const Weights& weights, const Pictures& pictures);

}  // namespace tercel
