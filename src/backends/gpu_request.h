#pragma once

#include "backends/backend.h"
#include "gpu/device.h"

namespace tercel {

/// A request whose tensors can also stay on its GPU. Those are descriptions: the host cannot read their elements.
class GpuRequest : public Request {
 public:
  virtual const gpu::Device& device() const = 0;

  /// As `input` and `run`, for a model with one input.
  virtual Tensor device_input(const Shape& shape) = 0;
  virtual std::vector<Tensor> run_on_device() = 0;
};

}  // namespace tercel
