#pragma once

#include "cpu/layers/convolution.h"

namespace tercel::cpu {

/// Any convolution, as a product of each output's window with the weights. A 1 x 1 layer reads the input where it lies.
class DirectConvolution final : public Convolution {
 public:
  /// Of a transposed convolution's strides, multiplied.
  static constexpr Extent kMostPhases = 1024;

  /// In the time of one multiply-add of vectors, for this many output pixels.
  static double cost(const Kernels& kernels, const ConvolutionShape& shape, Extent pixels);

  DirectConvolution(const Kernels& kernels, const Filters& filters);

  void run(const Map& in, const Map& out, const Addends& addends, Workspace& workspace) const override;

  /// Computes only these pixels of the output, and reads only the inputs under their windows.
  void run_at(std::span<const Extent> pixels, const Map& in, const Map& out, Workspace& workspace) const;

 private:
  /// The outputs that meet the same taps. A transposed convolution has one for each place within its strides.
  struct Phase {
    std::vector<std::array<Extent, 2>> taps;
    std::shared_ptr<float> weights;  // Packed, for each group.
  };
  struct Job;

  void run_blocks(const Job& job, Extent pixels, const Extent* chosen, Workspace& workspace) const;
  void run_phase(const Job& job, const Phase& phase, std::span<const Extent> pixels, Extent group, Extent first_column,
                 Extent columns, float* scratch) const;
  static std::size_t phase_of(const Job& job, Extent pixel);

  const Kernels& kernels_;
  ConvolutionShape shape_;
  std::vector<float> bias_;
  std::vector<Phase> phases_;
};

}  // namespace tercel::cpu
