#pragma once

#include <vector>
#include "formats/named/weights.h"
#include "formats/network/network.h"

namespace tercel {

/// What the weights of RF-DETR do not show. A count of 0 stands for the one that all its released sizes have.
struct RfDetrSettings {
  int windows = 0;
  std::vector<int> depths;  ///< Of the backbone's layers that are read.
  int backbone_heads = 0;
  int self_heads = 0;
  int cross_heads = 0;
  int selected = 0;  ///< Pairs of a query and a class.
  int classes = 0;   ///< The first so many of its slots.
  int mask_stride = 4;
  // Transformers differs from the original in these.
  float projector_epsilon = 1e-6F;
  bool shuns_border = false;  ///< No query starts from a pixel at the very border.
  bool clips_boxes = true;
};

/// From normalised pictures. It has masks if it has weights for those.
HeadTensors rf_detr_network(const Weights& weights, const Pictures& pictures, const RfDetrSettings& settings);

}  // namespace tercel
