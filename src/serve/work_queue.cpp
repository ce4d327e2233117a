#include "serve/work_queue.h"

namespace tercel {

WorkQueue::WorkQueue(std::size_t workers, std::size_t most_waiting) : capacity_(workers + most_waiting) {
  while (workers_.size() < workers) workers_.emplace_back([this](const std::stop_token& stop) { work(stop); });
}

bool WorkQueue::is_full() const {
  const auto [waiting, running] = load();
  return waiting + running >= capacity_;
}

bool WorkQueue::offer(Work work, HttpHandler::Reply reply) {
  {
    const std::scoped_lock lock(mutex_);
    if (waiting_.size() + running_ >= capacity_) return false;
    waiting_.emplace_back(std::move(work), std::move(reply));
  }
  offered_.notify_one();
  return true;
}

WorkQueue::Load WorkQueue::load() const {
  const std::scoped_lock lock(mutex_);
  return {waiting_.size(), running_};
}

void WorkQueue::work(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (offered_.wait(lock, stop, [this] { return !waiting_.empty(); })) {
    const auto [next, reply] = std::move(waiting_.front());
    waiting_.pop_front();
    const bool is_alone = running_++ == 0 && waiting_.empty();
    lock.unlock();
    HttpResponse response = next(is_alone);
    lock.lock();
    --running_;
    reply(std::move(response));
  }
}

}  // namespace tercel
