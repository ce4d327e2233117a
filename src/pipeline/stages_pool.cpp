#include "pipeline/stages_pool.h"

namespace tercel {

std::shared_ptr<cuda::Stages> StagesPool::acquire(const gpu::Device& device) {
  std::unique_lock lock(mutex_);
  if (idle_.empty()) idle_.push_back(all_.emplace_back(std::make_unique<cuda::Stages>(device)).get());
  cuda::Stages* stages = idle_.back();
  idle_.pop_back();
  lock.unlock();
  return {stages, [this](cuda::Stages* done) {
            const std::scoped_lock relock(mutex_);
            idle_.push_back(done);
          }};
}

}  // namespace tercel
