#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "graph/flow.h"
#include "sparse/kernels.h"
#include "tercel/size.h"

namespace tercel {

/// Pixels of a map, counted row by row, in order.
using Pixels = std::vector<std::uint32_t>;

/// A map's channels at some of its pixels: those of pixel i start at `values[i * pitch]`.
struct PixelValues {
  Tensor values;
  std::size_t pitch = 0;

  float at(std::size_t pixel, std::size_t channel) const {
    return values.elements<const float>()[pixel * pitch + channel];
  }
};

/// `map` is [channels, height, width] in float32.
PixelValues gather_pixels(const Tensor& map, const Pixels& pixels);

/// A chain of convolutions that nothing else reads from, which can be computed at chosen pixels alone. It may be empty.
class Branch {
 public:
  /// The longest chain that ends in this value. It takes convolutions that keep the size, and transposed ones whose
  /// kernels do not overlap, with float32 weights, one group, and SiLU, ReLU or nothing after them.
  static Branch ending_in(const std::string& value, const Flow& flow);
  /// An empty one, for a value that has to be computed everywhere.
  static Branch at(const std::string& value) { return Branch(value); }

  /// The names of the map that it starts from, and of the one that it gives.
  const std::string& input() const { return input_; }
  const std::string& output() const { return output_; }
  bool empty() const { return layers_.empty(); }
  std::size_t input_channels() const { return layers_.front().phases.front().inputs; }
  Size output_size(Size input) const;

  /// The pixels that each layer has to compute. Neighbours share them.
  struct Plan {
    std::vector<Size> sizes;  ///< Of the input, and after each layer.
    std::vector<Pixels> pixels;
    double share = 0;  ///< Of the multiply-adds that the whole maps take.
  };
  Plan plan(Size input, Pixels wanted) const;

  /// `input` is [channels, height, width] in float32.
  PixelValues run(const Tensor& input, const Plan& plan) const;

 private:
  struct Layer {
    Size kernel{1, 1};  ///< Odd, and centred.
    int scale = 1;      ///< Of a transposed convolution, which has weights for each place within an input pixel.
    std::vector<kernels::PackedWeights> phases;
  };

  explicit Branch(const std::string& value) : input_(value), output_(value) {}

  static std::optional<Layer> read_layer(const Node& node, const Flow& flow, kernels::Activation activation);
  static PixelValues run_layer(const Layer& layer, const PixelValues& input, const Plan& plan, std::size_t index);

  std::string input_;
  std::string output_;
  std::vector<Layer> layers_;
};

}  // namespace tercel
