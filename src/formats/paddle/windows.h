#pragma once

#include <vector>

#include "formats/paddle/call.h"

namespace tercel::paddle {

/// A kernel's steps along one axis.
struct Window {
  Amount input;
  std::int64_t kernel;
  std::int64_t stride;
  std::int64_t dilation;
  Amount before;
  Amount after;
};

/// One for each spatial axis, from the attributes that convolutions and pools share.
std::vector<Window> read_windows(const Call& call, const Index& kernel);

/// In ONNX's order, with `leading` axes that get none.
Amounts pads_of(const std::vector<Window>& windows, std::size_t leading);

/// Strides, dilations and the kernel's shape. Pads too, if they are given.
std::vector<Attribute> window_attributes(const std::vector<Window>& windows, const Index& pads);

}  // namespace tercel::paddle
