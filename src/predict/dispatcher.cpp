#include "predict/dispatcher.h"

#include "base/cores.h"
#include "base/log.h"

namespace tercel {
namespace {

/// Batches under way for each worker. With two, none waits behind a slow batch that has to be handed over first.
constexpr std::size_t kBatchesPerWorker = 2;

ReadOptions with_stop(ReadOptions options, std::stop_token stop) {
  options.stop = std::move(stop);
  return options;
}

}  // namespace

std::size_t count_workers(const Call& call) {
  const int concurrency = call.first().network->program().concurrency();
  return call.options.is_inline ? 0 : std::max(concurrency, std::min(2 * concurrency, available_cores()));
}

Dispatcher::Dispatcher(Call call, Source source)
    : call_(std::move(call)),
      worker_count_(count_workers(call_)),
      on_callers_stop_(call_.reading.stop, [this] { stop_.request_stop(); }),
      source_(std::move(source)),
      frames_([this] { return worker_count_ == 0 ? source_.next() : take_input(); },
              with_stop(call_.reading, stop_.get_token())) {}

std::optional<Result> Dispatcher::next() {
  const WarningScope scope(call_.options.predict.on_warning);
  if (finished_.empty() && !stop_.stop_requested())
    std::ranges::move(worker_count_ == 0 ? predict_batch(call_, read_batch()) : wait_for_batch(),
                      std::back_inserter(finished_));
  if (stop_.stop_requested()) return std::nullopt;
  if (finished_.empty()) {
    if (source_failure_) std::rethrow_exception(std::exchange(source_failure_, nullptr));
    return std::nullopt;
  }
  Result result = std::move(finished_.front());
  finished_.pop_front();
  track(call_, result);
  return result;
}

std::vector<Result> Dispatcher::wait_for_batch() {
  while (workers_.size() < worker_count_) workers_.emplace_back([this] { work(); });
  std::unique_lock lock(mutex_);
  const auto is_ready = [this] { return !batches_.empty() && batches_.front().is_done; };
  caller_waits_ = true;
  for_reader_.notify_one();
  // Inputs go in a batch at a time, so that a slow source, such as a camera, holds back no result that is ready.
  do {
    for (std::size_t count = 0; count < call_.first().batch && wants_input(); ++count) pass_input(lock);
    for_caller_.wait(lock, stop_.get_token(), [&] { return is_ready() || wants_input(); });
  } while (!is_ready() && !stop_.stop_requested());
  caller_waits_ = false;

  if (!is_ready() || (batches_.front().results.empty() && !batches_.front().failure)) return {};
  Batch batch = std::move(batches_.front());
  batches_.pop_front();
  for_reader_.notify_one();
  if (batch.failure) std::rethrow_exception(batch.failure);
  return std::move(batch.results);
}

bool Dispatcher::wants_input() const {
  const std::size_t batch = call_.first().batch;
  return !source_ended_ && inputs_.size() + batch * batches_.size() < batch * kBatchesPerWorker * worker_count_;
}

void Dispatcher::pass_input(std::unique_lock<std::mutex>& lock) {
  lock.unlock();
  std::optional<Input> input;
  try {
    input = source_.next();
  } catch (...) {
    source_failure_ = std::current_exception();
  }
  lock.lock();
  source_ended_ = !input;
  if (input) inputs_.push_back(*std::move(input));
  for_reader_.notify_one();
}

void Dispatcher::work() {
  const WarningScope scope(call_.options.predict.on_warning);
  while (true) {
    std::unique_lock turn(reading_);
    Batch* batch = has_read_all_ ? nullptr : wait_for_room();
    if (batch == nullptr) return;
    Batch outcome{.is_done = true};
    try {
      std::vector<Frame> frames = read_batch();
      has_read_all_ = frames.empty();
      turn.unlock();
      if (!stop_.stop_requested()) outcome.results = predict_batch(call_, std::move(frames));
    } catch (...) {
      outcome.failure = std::current_exception();
    }
    const std::scoped_lock lock(mutex_);
    *batch = std::move(outcome);
    for_caller_.notify_one();
  }
}

Dispatcher::Batch* Dispatcher::wait_for_room() {
  const bool is_live = frames_.is_live();
  std::unique_lock lock(mutex_);
  // A live frame is taken only when its result is awaited, since until then a newer one may come.
  for_reader_.wait(lock, stop_.get_token(), [&] {
    return is_live ? caller_waits_ && batches_.size() < worker_count_
                   : batches_.size() < kBatchesPerWorker * worker_count_;
  });
  return stop_.stop_requested() ? nullptr : &batches_.emplace_back();  // A deque's elements stay where they are.
}

std::optional<Input> Dispatcher::take_input() {
  std::unique_lock lock(mutex_);
  for_reader_.wait(lock, stop_.get_token(), [this] { return !inputs_.empty() || source_ended_; });
  if (inputs_.empty()) return std::nullopt;
  Input input = std::move(inputs_.front());
  inputs_.pop_front();
  for_caller_.notify_one();
  return input;
}

std::vector<Frame> Dispatcher::read_batch() {
  std::vector<Frame> frames;
  const std::size_t wanted = worker_count_ == 0 ? 1 : call_.first().batch;
  while (frames.size() < wanted) {
    std::optional<Frame> frame = frames_.next(/*may_wait=*/frames.empty());
    if (!frame) break;
    frames.push_back(*std::move(frame));
  }
  return frames;
}

}  // namespace tercel
