#pragma once

#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include <optional>
#include "cpu/layers/workspace.h"
#include "cpu/ops/windows.h"

namespace tercel::cpu {

/// A convolution, but for its weights.
struct ConvolutionShape {
  Window window;
  Extent groups = 1;
  Extent inputs = 0;  ///< Channels, of all groups together.
  Extent outputs = 0;
  Activation activation;

  Extent taps() const { return window.slides()[0].taps * window.slides()[1].taps; }
  /// Of the output, in ONNX's order. Throws if the input does not fit.
  Shape output_for(const Shape& input) const;
  /// That an output of this many pixels takes.
  double operations(Extent pixels) const;
};

struct Filters : ConvolutionShape {
  Tensor weights;  ///< [outputs, inputs of a group, height, width], also for a transposed convolution.
  std::vector<float> bias;

  struct Quantised {
    Coding input;
    std::vector<float> steps;  ///< For each output. Each of its weights is a signed byte times that.
  };
  std::optional<Quantised> quantised;

  /// Reads a Conv or ConvTranspose, and throws if its parts do not fit together. It leaves the weights to
  /// `set_weights`.
  static Filters of(const Node& node, const Shape& weights, const Tensor& bias);
  /// From the node's own order.
  void set_weights(const Tensor& stored);
};

/// Maps that join a convolution's output: `activation(sum + before) + after`. Either may be missing.
struct Addends {
  Map before;
  Map after;
  Extent enlargement = 1;  ///< Each pixel of `before` stands for this many in each direction.

  /// Throws unless they fit this output.
  void check(const Map& out) const;
};

/// A convolution whose weights are packed for one method. It is immutable, so threads share it.
class Convolution {
 public:
  enum class Method : std::uint8_t { direct, winograd, depthwise, enlarging };

  /// In the time of one multiply-add of vectors, for an output of about this size. Only for the first two methods.
  static double cost(const Kernels& kernels, const ConvolutionShape& shape, Method method, Extent height, Extent width);
  /// The cheapest in float32.
  static Method choose(const Kernels& kernels, const ConvolutionShape& shape, Extent height, Extent width);
  static std::unique_ptr<Convolution> make(const Kernels& kernels, const Filters& filters, Method method);

  virtual ~Convolution() = default;

  /// `out` has the shape that `output_for` gives. It and the addends may be codes, and `in` only for a narrow one.
  virtual void run(const Map& in, const Map& out, const Addends& addends, Workspace& workspace) const = 0;
};

std::string_view name_of(Convolution::Method method);

/// A bias with room for whole vectors after any channel.
std::vector<float> padded_bias(const Kernels& kernels, std::span<const float> bias);

}  // namespace tercel::cpu
