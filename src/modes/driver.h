#pragma once

#include <set>

#include "base/stopwatch.h"
#include "predict/dispatcher.h"
#include "sinks/sink.h"

namespace tercel {

/// The one loop of Tercel: a source, through a model under a call's options, into sinks.
class Driver {
 public:
  Driver(Call call, Source source, Sinks sinks);

  /// Takes the whole source through. After a stop, and also when it throws, what the sinks have written so far is
  /// whole.
  Totals run();

  // The same in steps, for a program that takes each result.

  /// The next result, on any thread. Nothing at the end.
  std::optional<Result> receive();
  /// Takes a result through the sinks, always on one thread. Returns it with any `error` that they have added.
  Result deliver(Result result, Names names);
  /// Closes and finishes the sinks, once `receive` has given nothing.
  Totals finish();
  /// Ends the run early: stops the workers, and closes the sinks.
  void close();

 private:
  struct Prepared {
    std::unique_ptr<Delivery> delivery;
    std::vector<Sink::Commit> commits;
  };

  Delivery observe(Result result, Names names) const;
  Prepared prepare(Delivery delivery) const;
  Result commit(Prepared prepared);
  void deliver_all();

  const Model model_;
  const std::stop_token stop_;
  Sinks sinks_;
  Stopwatch watch_;
  Totals totals_;  // Its `mean` is a sum until the end.
  std::set<std::size_t> failed_inputs_;
  std::optional<Dispatcher> dispatcher_;
};

}  // namespace tercel
