#include <algorithm>
#include "base/error.h"
#include "formats/timm/architectures.h"

namespace tercel {
namespace {

/// What an architecture's weights do not show.
struct Variant {
  Index strides{1, 2, 2, 2, 1, 2, 1};  ///< Of each stage's first block.
  Activation act = silu;
  std::size_t relu_stages = 0;  ///< So many of the first have ReLU in its place.
  bool is_mobilenet_v3 = false;
  bool is_from_tensorflow = false;  ///< It has that library's padding and epsilon.
};

Variant variant_named(std::string_view name) {
  const auto has = [&](std::string_view word) { return name.find(word) != std::string_view::npos; };
  Variant variant{.is_mobilenet_v3 = has("mobilenetv3"), .is_from_tensorflow = name.starts_with("tf_")};
  if (has("lite") || has("mobilenetv2")) variant.act = [](const Expr& x) { return clip(x, 0, 6); };
  if (!variant.is_mobilenet_v3) return variant;
  variant.act = has("minimal") ? relu : hard_swish;
  variant.relu_stages = has("small") ? 2 : 3;
  if (has("small")) variant.strides = {2, 2, 2, 1, 2, 1};
  return variant;
}

class InvertedResiduals {
 public:
  explicit InvertedResiduals(Variant variant) : variant_(std::move(variant)) {}

  Expr vectors(const Weights& weights, const Expr& pictures) {
    Expr x = variant_.act(convolve(weights["conv_stem"].convolution(2), weights["bn1"], pictures));
    const std::vector<Weights> stages = weights["blocks"].items();
    if (stages.size() > variant_.strides.size()) fail(ErrorKind::model, "it has {} stages", stages.size());
    for (std::size_t stage = 0; stage < stages.size(); ++stage) {
      const Activation act = stage < variant_.relu_stages ? relu : variant_.act;
      for (std::int64_t stride = variant_.strides[stage]; const Weights& block : stages[stage].items()) {
        const std::int64_t before = channels_;
        const Expr y = branch(block, x, stride, act);
        x = std::exchange(stride, 1) == 1 && channels_ == before ? y + x : y;
      }
    }
    const Convolution head = weights["conv_head"].convolution();
    if (variant_.is_mobilenet_v3) return op("Flatten", {variant_.act(head(op("GlobalAveragePool", {x})))});
    return global_average(variant_.act(convolve(head, weights["bn2"], x)));
  }

 private:
  Expr convolve(Convolution convolution, const Weights& norm, const Expr& x) {
    convolution.fold(norm.batch_norm(variant_.is_from_tensorflow ? 1e-3F : 1e-5F));
    convolution.pads_as_tensorflow = variant_.is_from_tensorflow && convolution.strides[0] > 1;
    channels_ = convolution.weights.shape()[0];
    return convolution(x);
  }

  Expr excited(const Weights& gate, const Expr& x, const Activation& act) const {
    if (!gate.exists()) return x;
    const Expr squeezed = gate["conv_reduce"].convolution()(op("GlobalAveragePool", {x}));
    const Convolution widen = gate["conv_expand"].convolution();
    return x * (variant_.is_mobilenet_v3 ? hard_sigmoid(widen(relu(squeezed))) : sigmoid(widen(act(squeezed))));
  }

  /// The names of a block's layers tell its kind.
  Expr branch(const Weights& block, Expr x, std::int64_t stride, const Activation& act) {
    int norms = 0;
    const auto step = [&](Convolution convolution, const Expr& input) {
      return convolve(std::move(convolution), block["bn" + std::to_string(++norms)], input);
    };
    if (block["conv"].exists()) return act(step(block["conv"].convolution(stride), x));
    if (block["conv_exp"].exists()) {
      x = act(step(block["conv_exp"].convolution(stride), x));
    } else {
      if (block["conv_pwl"].exists()) x = act(step(block["conv_pw"].convolution(), x));
      x = act(step(block["conv_dw"].grouped(stride), x));
    }
    return step(block.either("conv_pwl", "conv_pw").convolution(), excited(block["se"], x, act));
  }

  Variant variant_;
  std::int64_t channels_ = 0;  // Of the last convolution's output.
};

}  // namespace

Expr efficientnet_vectors(std::string_view name, const Weights& weights, const Pictures& pictures) {
  return InvertedResiduals(variant_named(name)).vectors(weights, pictures.batch);
}

}  // namespace tercel
