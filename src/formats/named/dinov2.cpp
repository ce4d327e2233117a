#include "formats/named/dinov2.h"
#include <algorithm>
#include "base/error.h"
#include "formats/named/positions.h"

namespace tercel {
namespace {

/// Its tokens are [batch * windows * windows, count, width].
class Encoder {
 public:
  Encoder(const Weights& weights, const Pictures& pictures, const Dinov2Settings& settings)
      : weights_(weights),
        settings_(settings),
        patches_(weights["embeddings.patch_embeddings.projection"].patches()),
        width_(patches_.weights.shape()[0]),
        rows_(pictures.size.height / patches_.strides[0]),
        columns_(pictures.size.width / patches_.strides[1]),
        tokens_(embedded(pictures.batch)) {}

  void apply(const Weights& layer, bool sees_all_windows) {
    const std::int64_t windows = std::int64_t{settings_.windows} * settings_.windows;
    const bool joins = sees_all_windows && windows > 1;
    const Expr normal = layer["norm1"].layer_norm(tokens_, settings_.epsilon);
    const Expr seen = joins ? reshape(normal, {-1, size_of(normal, 1) * windows, width_}) : normal;
    const Weights attention = layer["attention.attention"];
    const Expr attended = attend(attention["query"].linear(seen), attention["key"].linear(seen),
                                 attention["value"].linear(seen), width_, settings_.heads);
    const Expr change = layer["attention.output.dense"].linear(attended, layer["layer_scale1"].tensor("lambda1"));
    tokens_ = tokens_ + (joins ? reshape(change, {-1, size_of(normal, 1), width_}) : change);
    tokens_ = tokens_ + feed_forward(layer, layer["norm2"].layer_norm(tokens_, settings_.epsilon));
  }

  Expr tokens() const { return weights_["layernorm"].layer_norm(tokens_, settings_.epsilon); }

  Expr map() const {
    const std::int64_t windows = settings_.windows;
    Expr patches = slice(tokens(), 1, -(rows_ / windows) * (columns_ / windows));
    if (windows > 1)
      patches =
          transpose(reshape(patches, {-1, windows, rows_ / windows, columns_ / windows, width_}), {0, 2, 1, 3, 4});
    return transpose(reshape(patches, {-1, rows_, columns_, width_}), {0, 3, 1, 2});
  }

 private:
  Expr embedded(const Expr& pictures) const {
    const std::int64_t windows = settings_.windows;
    if (rows_ < 1 || columns_ < 1 || rows_ % windows != 0 || columns_ % windows != 0)
      fail(ErrorKind::model, "its {} x {} patches cannot be shared by {} x {} windows", columns_, rows_, windows,
           windows);
    const Weights embeddings = weights_["embeddings"];
    const Positions positions =
        resized_positions(embeddings.tensor("position_embeddings"), rows_, columns_, settings_.antialiases_positions);
    Expr patches = tokens_of(patches_(pictures)) + pictures.constant(positions.of_patches);
    if (windows > 1) {
      const Expr strips = reshape(patches, {-1, rows_ / windows, windows, columns_ / windows, width_});
      patches = reshape(transpose(strips, {0, 2, 1, 3, 4}), {-1, (rows_ / windows) * (columns_ / windows), width_});
    }
    Expr first = pictures.constant(embeddings.tensor("cls_token")) + pictures.constant(positions.of_class);
    if (const std::optional<Tensor> registers = embeddings.find("register_tokens"); registers && registers->count() > 0)
      first = concat({first, pictures.constant(*registers)}, 1);
    return concat({expand(first, {size_of(patches, 0), 1, 1}), patches}, 1);
  }

  static Expr feed_forward(const Weights& layer, const Expr& tokens) {
    const Weights mlp = layer["mlp"];
    const Tensor gains = layer["layer_scale2"].tensor("lambda1");
    if (mlp["fc1"].exists()) return mlp["fc2"].linear(gelu(mlp["fc1"].linear(tokens)), gains);
    const Exprs halves = split_evenly(mlp["weights_in"].linear(tokens), 2, 2);
    return mlp["weights_out"].linear(silu(halves[0]) * halves[1], gains);
  }

  Weights weights_;
  Dinov2Settings settings_;
  Convolution patches_;
  std::int64_t width_;
  std::int64_t rows_;
  std::int64_t columns_;
  Expr tokens_;
};

}  // namespace

Expr dinov2_tokens(const Weights& weights, const Pictures& pictures, const Dinov2Settings& settings) {
  Encoder encoder(weights, pictures, settings);
  for (const Weights& layer : weights["encoder.layer"].items()) encoder.apply(layer, true);
  return encoder.tokens();
}

Exprs dinov2_maps(const Weights& weights, const Pictures& pictures, const Dinov2Settings& settings,
                  const std::vector<int>& depths) {
  if (depths.empty() || std::ranges::min(depths) < 1) fail(ErrorKind::model, "it names no layers of its backbone");
  Encoder encoder(weights, pictures, settings);
  Exprs maps;
  for (int i = 0; i < std::ranges::max(depths); ++i) {
    encoder.apply(weights["encoder.layer"].at(i), std::ranges::count(depths, i) > 0);
    if (std::ranges::count(depths, i + 1) > 0) maps.push_back(encoder.map());
  }
  return maps;
}

}  // namespace tercel
