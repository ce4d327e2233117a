#pragma once

#include "formats/config.h"
#include "formats/named/weights.h"
#include "formats/network/network.h"
#include "spec/model_info.h"

// The networks of the Transformers library, from normalised pictures. Each has a file.

namespace tercel {

HeadTensors resnet_classifier(const Config& config, const Weights& weights, const Pictures& pictures);
HeadTensors vit_classifier(const Config& config, const Weights& weights, const Pictures& pictures);
HeadTensors detr_detector(const Config& config, const Weights& weights, const Pictures& pictures);
/// RT-DETR and its second version, D-FINE and DEIMv2.
HeadTensors rt_detr_detector(const Config& config, const Weights& weights, const Pictures& pictures);
/// With its masks, if it has weights for those.
HeadTensors rf_detr_detector(const Config& config, const Weights& weights, const Pictures& pictures);
HeadTensors dinov2_embedder(const Config& config, const Weights& weights, const Pictures& pictures);
HeadTensors dinov2_classifier(const Config& config, const Weights& weights, const Pictures& pictures);

// What several of them share.

/// The last map of a ResNet with Transformers' own names for its weights.
Expr resnet_features(const Config& config, const Weights& weights, const Expr& pictures);

// Backbones. Each gives the map after its stem, and then that of each stage.
Exprs rt_detr_resnet_stages(const Config& config, const Weights& weights, const Expr& pictures);
Exprs hgnet_stages(const Config& config, const Weights& weights, const Expr& pictures);
Exprs dinov3_stages(const Config& config, const Weights& weights, const Expr& pictures);

/// The maps that the decoder of `rt_detr_detector` reads.
Exprs rt_detr_pyramid(const Config& config, const Weights& model, const Expr& pictures);
/// The self-attention and the feed-forward step of its layers, before they are added to the tokens.
Expr rt_detr_attention(const Weights& layer, const Expr& tokens, const std::optional<Expr>& position, int heads);
Expr rt_detr_feed_forward(const Weights& layer, const Expr& tokens, const Activation& act);

/// Applies the function that this key names.
Expr activation(const Config& config, std::string_view key, std::string_view fallback, const Expr& x);
/// From features [batch, width] to the chance of each class.
HeadTensors classified(const Config& config, const Weights& classifier, const Expr& features);

}  // namespace tercel
