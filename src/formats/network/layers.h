#pragma once

#include <optional>

#include "formats/network/windows.h"
#include "graph/expr.h"

// The layers that networks are made of, built once for every importer. Weights are float32 and in PyTorch's order of
// axes. Those that do not fit each other are an Error of kind `model`.

namespace tercel {

struct BatchNorm {
  Tensor gain;
  Tensor bias;
  Tensor mean;
  Tensor variance;
  float epsilon = 1e-5F;

  Expr operator()(const Expr& x) const;
};

/// Two-dimensional. It owns its tensors, and `fold` and `absorb` change them in place.
struct Convolution {
  Tensor weights;
  std::optional<Tensor> bias;
  Index strides{1, 1};
  Index padding{0, 0};  ///< On both sides of each axis.
  Index dilations{1, 1};
  std::int64_t groups = 1;
  std::optional<Margins> margins;   ///< Padding that is uneven, or not zeros.
  bool pads_as_tensorflow = false;  ///< In place of `padding`: as much as the input's size needs, the odd pixel last.

  /// A 1x1 convolution that changes nothing.
  static Convolution identity(std::int64_t channels, std::int64_t groups);

  /// Becomes this convolution followed by `norm`.
  void fold(const BatchNorm& norm);
  /// Becomes this convolution followed by a matrix, [outputs, channels], on each pixel. It must have one group.
  void project(const Tensor& matrix);
  /// Becomes the sum of this one and another on the same input, whose kernel is no larger and has the same centre.
  void absorb(const Convolution& parallel);

  Expr operator()(const Expr& x) const;
};

/// Acts on the last axis. It can be applied many times, and its weights are stored once.
class Linear {
 public:
  Linear(GraphBuilder& builder, const Tensor& weights, const std::optional<Tensor>& bias);

  std::int64_t outputs() const { return outputs_; }
  Expr operator()(const Expr& x) const;

 private:
  Expr weights_;
  std::optional<Expr> bias_;
  std::int64_t outputs_;
};

Expr layer_norm(const Expr& x, const Tensor& gain, const Tensor& bias, float epsilon);

inline Expr silu(const Expr& x) { return x * sigmoid(x); }
Expr gelu(const Expr& x);
Expr gelu_by_tanh(const Expr& x);
Expr hard_sigmoid(const Expr& x);
inline Expr hard_swish(const Expr& x) { return x * hard_sigmoid(x); }

/// Keeps the axes, with size 1.
Expr mean_along(const Expr& x, Index axes);
/// From [batch, channels, height, width] to [batch, channels].
Expr global_average(const Expr& map);

/// A constant beside `map` that gives each of its channels one of these values.
Expr for_each_channel(const Expr& map, const Tensor& values);
/// Takes the first channel of each group, then the second of each, and so on.
Expr shuffle_channels(const Expr& map, std::int64_t groups);

/// (x - mean) / deviation, with a value for each channel or one for all.
Expr normalized(const Expr& map, std::span<const float> mean, std::span<const float> deviation);

/// From [batch, channels, height, width] to [batch, pixels, channels], row by row.
Expr tokens_of(const Expr& map);
/// Gives [batch, channels, pixels] the height and width of `like`.
Expr as_map(const Expr& pixels, const Expr& like);

inline Grid grid_of(const Expr& map) { return grid_of(size_of(map, 2), size_of(map, 3)); }

/// Scaled dot-product attention among tokens [batch, count, width] that have been projected already.
Expr attend(const Expr& queries, const Expr& keys, const Expr& values, std::int64_t width, std::int64_t heads);
/// The same, after projecting the queries, keys and values in `tokens` with weights that are stacked in that order.
Expr attend_with(const Tensor& weights, const Tensor& biases, const Exprs& tokens, std::int64_t width,
                 std::int64_t heads);

}  // namespace tercel
