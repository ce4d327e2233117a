#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>
#include "http/http.h"

namespace tercel {

/// A fixed number of threads, with a bounded line of tasks before them. Safe from any thread.
class WorkQueue {
 public:
  /// `is_alone` says that no other task runs or waits as it starts. It must not throw.
  using Work = std::function<HttpResponse(bool is_alone)>;

  struct Load {
    std::size_t waiting = 0;
    std::size_t running = 0;
  };

  WorkQueue(std::size_t workers, std::size_t most_waiting);

  bool is_full() const;
  /// Returns false, and drops the task, if it is full. `reply` is called once its place is free again.
  bool offer(Work work, HttpHandler::Reply reply);
  Load load() const;

 private:
  void work(const std::stop_token& stop);

  const std::size_t capacity_;  // Of tasks that run or wait.
  mutable std::mutex mutex_;
  std::condition_variable_any offered_;
  std::deque<std::pair<Work, HttpHandler::Reply>> waiting_;
  std::size_t running_ = 0;
  std::vector<std::jthread> workers_;  // Last, so that they are joined while the rest still exists.
};

}  // namespace tercel
