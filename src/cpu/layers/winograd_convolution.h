#pragma once

#include "cpu/layers/convolution.h"

namespace tercel::cpu {

/// A 3 x 3 convolution at stride 1 or 2, with a quarter or 56% of the multiplications, and four times the weights.
class WinogradConvolution final : public Convolution {
 public:
  static bool suits(const ConvolutionShape& shape);
  /// In the time of one multiply-add of vectors, for this many tiles.
  static double cost(const Kernels& kernels, const ConvolutionShape& shape, Extent tiles);

  WinogradConvolution(const Kernels& kernels, const Filters& filters);

  /// Its addends are not enlarged.
  void run(const Map& in, const Map& out, const Addends& addends, Workspace& workspace) const override;

  /// Computes only these tiles. Every input under a tile must be finite, as each rounds all of that tile's outputs.
  void run_at(std::span<const Tile> tiles, const Map& in, const Map& out, const Addends& addends,
              Workspace& workspace) const;

 private:
  const Kernels& kernels_;
  ConvolutionShape shape_;
  std::vector<float> bias_;
  std::shared_ptr<float> weights_;
};

}  // namespace tercel::cpu
