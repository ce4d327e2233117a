#pragma once

#include "cpu/layers/convolution.h"
#include "cpu/layers/staging.h"

namespace tercel::cpu {

/// A convolution that multiplies in 8 or 16 bits. It rounds the lines of the input that a task needs into scratch, with
/// their padding, so every window there has the same offsets. Its sums are finished in float32.
class NarrowConvolution final : public Convolution {
 public:
  static bool suits(const ConvolutionShape& shape);
  /// In the time of one multiply-add of float32 vectors, for this many output pixels.
  static double cost(const Kernels& kernels, const DotKernels& dots, const ConvolutionShape& shape, Extent pixels);

  /// Kernels that take codes need filters that are `quantised`.
  NarrowConvolution(const Kernels& kernels, const DotKernels& dots, const Filters& filters);

  void run(const Map& in, const Map& out, const Addends& addends, Workspace& workspace) const override;

  /// Computes only these pixels of the output, which rise, and reads only the inputs under their windows.
  void run_at(std::span<const Extent> pixels, const Map& in, const Map& out, Workspace& workspace) const;

 private:
  struct Job;

  void pack(const Filters& filters, Extent output);
  void multiply(const Job& job, Staging& staging, Extent first_column, Extent end_column) const;

  const Kernels& kernels_;
  const DotKernels& dots_;
  ConvolutionShape shape_;
  Coding coding_;  // Of the input, for kernels that take codes.
  Extent depth_;   // Of the packed weights, in words.
  std::shared_ptr<Word> weights_;
  // For each output, padded to whole vectors.
  std::vector<std::int32_t> origins_;
  std::vector<float> scales_;
  std::vector<float> bias_;
};

}  // namespace tercel::cpu
