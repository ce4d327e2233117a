#pragma once

#include <condition_variable>
#include <deque>
#include <thread>

#include "media/frames.h"
#include "predict/call.h"

namespace tercel {

/// Threads that keep a call's model busy: one for each inference that can run at once. If an inference spans several
/// cores, another decodes meanwhile.
std::size_t count_workers(const Call& call);

/// Takes a source through a call, and gives the results in the source's order.
///
/// The caller's thread only walks the source, which may be the user's own function. Workers take turns to read a batch
/// (files, URLs, video and live streams), and then each predicts its own. A fixed number of batches is under way, so
/// memory does not grow. The call's stop token ends every wait, and so does destruction.
class Dispatcher {
 public:
  Dispatcher(Call call, Source source);
  Dispatcher(const Dispatcher&) = delete;
  Dispatcher& operator=(const Dispatcher&) = delete;
  ~Dispatcher() { stop_.request_stop(); }

  /// Nothing at the end, or once it is stopped. What the source throws comes after the results before it.
  std::optional<Result> next();

 private:
  struct Batch {
    std::vector<Result> results;  ///< None marks the end.
    std::exception_ptr failure;
    bool is_done = false;
  };

  // On the caller's thread.
  std::vector<Result> wait_for_batch();
  bool wants_input() const;
  void pass_input(std::unique_lock<std::mutex>& lock);

  // On a worker's, or on the caller's if there are no workers.
  void work();
  Batch* wait_for_room();
  std::optional<Input> take_input();
  std::vector<Frame> read_batch();

  const Call call_;
  const std::size_t worker_count_;
  std::stop_source stop_;
  std::stop_callback<std::function<void()>> on_callers_stop_;

  // The caller's.
  Source source_;
  std::exception_ptr source_failure_;
  std::deque<Result> finished_;

  std::mutex reading_;  // The turn to read. It guards the next two.
  FrameReader frames_;
  bool has_read_all_ = false;

  std::mutex mutex_;  // Guards the rest.
  std::condition_variable_any for_caller_;
  std::condition_variable_any for_reader_;
  std::deque<Input> inputs_;
  bool source_ended_ = false;
  bool caller_waits_ = false;
  std::deque<Batch> batches_;

  std::vector<std::jthread> workers_;  // Last, so that they are joined while the rest still exists.
};

}  // namespace tercel
