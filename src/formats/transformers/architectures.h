#pragma once

#include "formats/config.h"
#include "formats/transformers/safetensors.h"
#include "spec/model_info.h"

// The networks of the Transformers library, from normalised pictures. Each has a file.

namespace tercel {

struct HeadTensors {
  Expr output;
  HeadLayout layout;
};

HeadTensors resnet_classifier(const Config& config, const Weights& weights, const Expr& pictures);
HeadTensors vit_classifier(const Config& config, const Weights& weights, const Expr& pictures);
HeadTensors detr_detector(const Config& config, const Weights& weights, const Expr& pictures);

// What several of them share.

/// The last map of a ResNet with Transformers' own names for its weights.
Expr resnet_features(const Config& config, const Weights& weights, const Expr& pictures);
/// The same with the names of timm and torchvision. A dilated last stage keeps the resolution of the one before.
Expr timm_resnet_features(const Weights& weights, const Expr& pictures, bool dilated);

/// Applies the function that this key names.
Expr activation(const Config& config, std::string_view key, std::string_view fallback, const Expr& x);
/// From features [batch, width] to the chance of each class.
HeadTensors classified(const Config& config, const Weights& classifier, const Expr& features);

}  // namespace tercel
