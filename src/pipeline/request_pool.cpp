#include "pipeline/request_pool.h"

namespace tercel {

RequestPool::Lease RequestPool::acquire() {
  std::unique_lock lock(mutex_);
  if (idle_.empty() && all_.size() < limit_) {
    all_.push_back(program_.create_request());
    idle_.push_back(all_.back().get());
  }
  returned_.wait(lock, [this] { return !idle_.empty(); });
  Request* request = idle_.back();  // The one that ran last, whose memory is likeliest to be in the cache.
  idle_.pop_back();
  return {request, [this](Request* done) {
            const std::scoped_lock relock(mutex_);
            idle_.push_back(done);
            returned_.notify_one();
          }};
}

}  // namespace tercel
