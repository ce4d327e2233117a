#pragma once

#include "cpu/layers/convolution.h"

namespace tercel::cpu {

/// A convolution in groups, as a layer of one group for each part of the channels. Narrow groups are taken together,
/// with zeros between them, until they fill a vector.
class GroupedConvolution final : public Convolution {
 public:
  static bool suits(const ConvolutionShape& shape) { return shape.groups > 1 && !shape.window.is_transposed(); }
  /// The shape of each of those layers.
  static ConvolutionShape part_of(const Kernels& kernels, ConvolutionShape shape);

  /// `method` is that of the parts.
  GroupedConvolution(const Kernels& kernels, const Filters& filters, Method method);

  void run(const Map& in, const Map& out, const Addends& addends, Workspace& workspace) const override;

 private:
  ConvolutionShape part_;
  std::vector<std::unique_ptr<Convolution>> layers_;
};

}  // namespace tercel::cpu
