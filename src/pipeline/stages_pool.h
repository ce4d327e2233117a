#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "cuda/stages.h"

namespace tercel {

/// Shares the GPU's work before and after a model between threads. It holds as many as were ever in use at once.
class StagesPool {
 public:
  /// It returns to the pool when it is released.
  std::shared_ptr<cuda::Stages> acquire(const gpu::Device& device);

 private:
  std::mutex mutex_;
  std::vector<std::unique_ptr<cuda::Stages>> all_;
  std::vector<cuda::Stages*> idle_;
};

}  // namespace tercel
