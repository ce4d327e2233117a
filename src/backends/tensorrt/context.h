#pragma once

#include <memory>

#include "backends/gpu_request.h"
#include "backends/tensorrt/engine.h"

namespace tercel::tensorrt {

/// An execution context, with a stream and memory of its own. While its shapes stay, an inference is one CUDA graph.
std::unique_ptr<GpuRequest> create_context(const Engine& engine);

}  // namespace tercel::tensorrt
