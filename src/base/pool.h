#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>
#include <vector>

#include "base/error.h"

namespace tercel {

/// Lends objects that are costly to make to one thread at a time. It must outlive its loans.
template <class T>
class Pool {
 public:
  explicit Pool(std::size_t capacity = SIZE_MAX) : capacity_(capacity) {}

  /// Takes an idle object, calls `make` for a new one while there is room, or else waits. Releasing the pointer gives
  /// the object back. Throws an Error of kind `stopped` if `stop` ends the wait.
  std::shared_ptr<T> borrow(auto make, const std::stop_token& stop = {}) {
    std::unique_lock lock(mutex_);
    if (idle_.empty() && all_.size() < capacity_) idle_.push_back(all_.emplace_back(make()).get());
    if (!returned_.wait(lock, stop, [this] { return !idle_.empty(); }))
      fail(ErrorKind::stopped, "the prediction was stopped");
    T* object = idle_.back();  // The last one used, whose memory is likeliest to be in the CPU's cache.
    idle_.pop_back();
    lock.unlock();
    return {object, [this](T* done) {
              const std::scoped_lock relock(mutex_);
              idle_.push_back(done);
              returned_.notify_one();
            }};
  }

 private:
  const std::size_t capacity_;
  std::mutex mutex_;
  std::condition_variable_any returned_;
  std::vector<std::unique_ptr<T>> all_;
  std::vector<T*> idle_;
};

}  // namespace tercel
