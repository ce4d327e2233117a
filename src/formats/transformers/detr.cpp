#include <fmt/core.h>

#include "base/text.h"
#include "formats/named/resnets.h"
#include "formats/network/network.h"
#include "formats/network/queries.h"
#include "formats/transformers/architectures.h"

namespace tercel {
namespace {

constexpr float kNormEpsilon = 1e-5F;

Expr detr_backbone(const Config& config, const Weights& weights, const Expr& pictures) {
  const Config own = config["backbone_config"];
  if (own.text("model_type") == "resnet") return resnet_features(own, weights, pictures);
  const std::string name = own.text("backbone", config.text("backbone", own.text("model_type", "resnet50")));
  if (!is_one_of(name.substr(0, name.find('.')), {"resnet18", "resnet34", "resnet50", "resnet101", "resnet152"})) {
    config.refuse(fmt::format("its backbone is {}, and Tercel imports DETR on a ResNet", name));
  }
  return timm_resnet_features(weights, pictures,
                              own.count("output_stride", config.flag("dilation", false) ? 16 : 32) == 16);
}

/// [pixels, width]: a sine and a cosine for each frequency, of the row and then of the column, each scaled to one turn.
Expr detr_position_code(const Expr& map, int width) {
  const auto code = [&](const Expr& cells, int axis) {
    return sine_code((cells + 1.0F) / (to_float(size_of(map, axis)) + 1e-6F), 1, width / 2);
  };
  const Grid grid = grid_of(map);
  return concat({code(grid.rows, 2), code(grid.columns, 3)}, 1);
}

/// Each step adds to its tokens, and then normalises them.
class Transformer {
 public:
  explicit Transformer(const Config& config) : config_(config), width_(config.count("d_model", 256)) {}

  int width() const { return width_; }

  Expr encode(const Weights& encoder, Expr tokens, const Expr& position) const {
    const int heads = config_.count("encoder_attention_heads", 8);
    for (int i = 0; i < config_.count("encoder_layers", 6); ++i) {
      const Weights layer = encoder["layers"].at(i);
      const Expr placed = tokens + position;
      tokens = feed_forward(layer, attention(layer, "self_attn", heads, tokens, {placed, placed, tokens}));
    }
    return tokens;
  }

  Expr decode(const Weights& decoder, const Expr& queries, const Expr& memory, const Expr& position) const {
    const int heads = config_.count("decoder_attention_heads", 8);
    const Expr keys = memory + position;
    Expr tokens = expand(0.0F, {size_of(memory, 0), op("Shape", {queries})});
    for (int i = 0; i < config_.count("decoder_layers", 6); ++i) {
      const Weights layer = decoder["layers"].at(i);
      const Expr placed = tokens + queries;
      tokens = attention(layer, "self_attn", heads, tokens, {placed, placed, tokens});
      tokens = feed_forward(layer, attention(layer, "encoder_attn", heads, tokens, {tokens + queries, keys, memory}));
    }
    return decoder["layernorm"].layer_norm(tokens, kNormEpsilon);
  }

 private:
  struct Sources {
    Expr queries;
    Expr keys;
    Expr values;
  };

  Expr attention(const Weights& layer, const std::string& name, int heads, const Expr& tokens,
                 const Sources& from) const {
    const Weights own = layer[name];
    const Expr attended = attend(own["q_proj"].linear(from.queries), own["k_proj"].linear(from.keys),
                                 own["v_proj"].linear(from.values), width_, heads);
    return layer[name + "_layer_norm"].layer_norm(tokens + own["out_proj"].linear(attended), kNormEpsilon);
  }

  Expr feed_forward(const Weights& layer, const Expr& tokens) const {
    const Expr hidden = activation(config_, "activation_function", "relu", layer["fc1"].linear(tokens));
    return layer["final_layer_norm"].layer_norm(tokens + layer["fc2"].linear(hidden), kNormEpsilon);
  }

  const Config& config_;
  int width_;
};

}  // namespace

HeadTensors detr_detector(const Config& config, const Weights& weights, const Pictures& pictures) {
  if (config.text("position_embedding_type", "sine") != "sine")
    config.refuse("Tercel imports only the sine position embedding");
  const Weights model = weights["model"];
  const Transformer transformer(config);
  const Expr map = model["input_projection"].convolution()(
      detr_backbone(config, model["backbone.conv_encoder.model"], pictures.batch));
  const Expr position = detr_position_code(map, transformer.width());
  const Expr memory = transformer.encode(model["encoder"], tokens_of(map), position);
  const Expr objects = transformer.decode(
      model["decoder"], map.constant(model["query_position_embeddings"].tensor("weight")), memory, position);

  const Expr boxes = sigmoid(weights["bbox_predictor"].perceptron(map.builder())(objects));
  const Linear classify = weights["class_labels_classifier"].linear(map.builder());
  const std::int64_t classes = classify.outputs() - 1;
  return {{rows_of_best_classes(boxes, classify(objects), classes)}, query_layout(classes)};
}

}  // namespace tercel
