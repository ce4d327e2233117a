#include "formats/rfdetr/network.h"
#include "formats/transformers/architectures.h"

namespace tercel {

HeadTensors rf_detr_detector(const Config& config, const Weights& weights, const Pictures& pictures) {
  const Config backbone = config["backbone_config"];
  const bool is_usual = config.text("activation_function", "silu") == "silu" &&
                        config.text("decoder_activation_function", "relu") == "relu" &&
                        config.text("segmentation_head_activation_function", "gelu") == "gelu" &&
                        backbone.text("hidden_act", "gelu") == "gelu" && backbone.flag("apply_layernorm", true);
  if (!is_usual)
    config.refuse("its activations or norms are not those of RF-DETR. Export it to ONNX, and give that file");
  return rf_detr_network(weights, pictures,
                         {.windows = backbone.count("num_windows", 4),
                          .depths = backbone.integers("out_indices", {2, 5, 8, 11}),
                          .backbone_heads = backbone.count("num_attention_heads", 6),
                          .self_heads = config.count("decoder_self_attention_heads", 8),
                          .cross_heads = config.count("decoder_cross_attention_heads", 16),
                          .mask_stride = config.count("mask_downsample_ratio", 4),
                          .projector_epsilon = static_cast<float>(config.number("layer_norm_eps", 0, 1, 1e-5)),
                          .shuns_border = true,
                          .clips_boxes = false});
}

}  // namespace tercel
