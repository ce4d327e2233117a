#pragma once

#include <condition_variable>
#include <cstddef>
#include <deque>
#include <exception>
#include <functional>
#include <mutex>
#include <optional>
#include <stop_token>
#include <thread>
#include <utility>
#include <vector>

namespace tercel {

/// Runs functions side by side and hands their results back in the order of submission. One thread submits and takes;
/// it bounds memory by taking whenever `full()`. Destruction waits for the functions that have started and drops the
/// rest.
template <class Value>
class OrderedWorkers {
 public:
  /// Threads start as functions arrive, up to `threads`. At most `capacity` functions are waiting, running or not yet
  /// taken.
  OrderedWorkers(std::size_t threads, std::size_t capacity) : thread_limit_(threads), capacity_(capacity) {}

  OrderedWorkers(const OrderedWorkers&) = delete;
  OrderedWorkers& operator=(const OrderedWorkers&) = delete;

  ~OrderedWorkers() {
    for (std::jthread& thread : threads_) thread.request_stop();  // All at once, before the first is joined.
  }

  // Only the owner's thread changes the number of slots, so it needs no lock to read it.
  bool empty() const { return slots_.empty(); }
  bool full() const { return slots_.size() >= capacity_; }

  /// Whether `take` would return at once.
  bool ready() const {
    const std::scoped_lock lock(mutex_);
    return !slots_.empty() && slots_.front().done();
  }

  void submit(std::function<Value()> function) {
    {
      const std::scoped_lock lock(mutex_);
      slots_.emplace_back().function = std::move(function);
    }
    if (threads_.size() < std::min(thread_limit_, slots_.size())) {
      threads_.emplace_back([this](const std::stop_token& stop) { work(stop); });
    }
    submitted_.notify_one();
  }

  /// Waits for the oldest function, and returns its result or throws its exception. There must be one.
  Value take() {
    std::unique_lock lock(mutex_);
    finished_.wait(lock, [this] { return slots_.front().done(); });
    Slot slot = std::move(slots_.front());
    slots_.pop_front();
    --started_;
    lock.unlock();
    if (!slot.value) std::rethrow_exception(slot.failure);
    return std::move(*slot.value);
  }

 private:
  struct Slot {
    std::function<Value()> function;
    std::optional<Value> value;
    std::exception_ptr failure;

    bool done() const { return value || failure; }
  };

  void work(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    while (submitted_.wait(lock, stop, [this] { return started_ < slots_.size(); }) && !stop.stop_requested()) {
      Slot& slot = slots_[started_++];  // A deque's elements stay where they are.
      lock.unlock();
      Slot outcome;
      try {
        outcome.value.emplace(std::exchange(slot.function, nullptr)());
      } catch (...) {
        outcome.failure = std::current_exception();
      }
      lock.lock();
      slot.value = std::move(outcome.value);
      slot.failure = std::move(outcome.failure);
      finished_.notify_one();
    }
  }

  const std::size_t thread_limit_;
  const std::size_t capacity_;
  mutable std::mutex mutex_;
  std::condition_variable_any submitted_;
  std::condition_variable finished_;
  std::deque<Slot> slots_;
  std::size_t started_ = 0;            // Slots, from the front, that a worker has picked up.
  std::vector<std::jthread> threads_;  // Last, so that they are joined while the rest still exists.
};

}  // namespace tercel
