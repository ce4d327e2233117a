#include "modes/driver.h"

#include <ranges>
#include "base/cores.h"
#include "base/ordered_workers.h"
#include "base/pixels.h"

namespace tercel {

Driver::Driver(Call call, Source source, Sinks sinks)
    : model_(call.model),
      stop_(call.reading.stop),
      sinks_(std::move(sinks)),
      dispatcher_(std::in_place, std::move(call), std::move(source)) {}

Totals Driver::run() {
  try {
    deliver_all();
  } catch (const std::exception&) {
    close();
    throw;
  }
  return finish();
}

void Driver::deliver_all() {
  const Names names = model_.names();
  const bool is_slow = std::ranges::any_of(sinks_, &Sink::is_slow);
  // Threads start only as a backlog builds up.
  OrderedWorkers<Prepared> preparers(available_cores(), available_cores() + 1);
  while (std::optional<Result> next = receive()) {
    if (!is_slow) {
      deliver(*std::move(next), names);
      continue;
    }
    // A stream's next result may be long in coming, and this one must not wait for it.
    const bool is_urgent = (next->frame && next->frame->arrival) || next->error;
    preparers.submit(
        [this, delivery = observe(*std::move(next), names)]() mutable { return prepare(std::move(delivery)); });
    while (preparers.full() || preparers.ready() || (is_urgent && !preparers.empty())) commit(preparers.take());
  }
  while (!preparers.empty()) commit(preparers.take());
}

std::optional<Result> Driver::receive() {
  totals_.is_complete = std::ranges::all_of(sinks_, &Sink::wants_more);
  return totals_.is_complete && dispatcher_ ? dispatcher_->next() : std::nullopt;
}

Result Driver::deliver(Result result, Names names) { return commit(prepare(observe(std::move(result), names))); }

Delivery Driver::observe(Result result, Names names) const {
  Delivery delivery{std::move(result), names};
  for (const auto& sink : sinks_) sink->observe(delivery);
  return delivery;
}

Driver::Prepared Driver::prepare(Delivery delivery) const {
  Prepared prepared{std::make_unique<Delivery>(std::move(delivery))};
  Result& own = prepared.delivery->result;
  const auto ask_each_sink = [&] {
    prepared.commits.clear();
    for (const auto& sink : sinks_) prepared.commits.push_back(sink->prepare(*prepared.delivery));
  };
  try {
    if (own.image.format() == PixelFormat::bands) own.image = copy_as_bgr(own.image);  // As it is drawn.
    ask_each_sink();
  } catch (const std::exception&) {
    own.error = current_error(fmt::format("{}: its results cannot be saved", own.path), ErrorKind::output);
    ask_each_sink();
  }
  own.image = prepared.delivery->drawing = {};  // So that no picture waits in the queue.
  return prepared;
}

Result Driver::commit(Prepared prepared) {
  for (const Sink::Commit& step : prepared.commits) {
    if (step) step();
  }
  Result& result = prepared.delivery->result;
  if (result.error) {
    failed_inputs_.insert(result.input);
  } else {
    ++totals_.pictures;
    totals_.mean += result.speed;
  }
  return std::move(result);
}

Totals Driver::finish() {
  close();
  Totals totals = totals_;
  totals.failed_inputs = failed_inputs_.size();
  totals.seconds = watch_.elapsed() / 1000;
  totals.is_complete = totals.is_complete && !stop_.stop_requested();
  for (double* time : {&totals.mean.decode, &totals.mean.preprocess, &totals.mean.inference, &totals.mean.postprocess})
    *time /= static_cast<double>(std::max<std::size_t>(totals.pictures, 1));
  for (const auto& sink : std::views::reverse(sinks_)) sink->finish(totals);
  return totals;
}

void Driver::close() {
  dispatcher_.reset();
  std::exception_ptr failure;  // One sink's must not keep the others from making their files whole.
  for (const auto& sink : std::views::reverse(sinks_)) {
    try {
      sink->close();
    } catch (const std::exception&) {
      if (!failure) failure = std::current_exception();
    }
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace tercel
