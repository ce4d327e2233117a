#pragma once

#include <nanobind/nanobind.h>
#include <unistd.h>

#include <functional>
#include <memory>
#include <optional>
#include <stop_token>

#include "publish/console.h"

// How native work and the interpreter get along: the GIL, signals, messages, forks and the exit.

namespace tercel::python {

namespace nb = nanobind;

/// What the work does with a runtime's threads, which a forked process lacks.
enum class Threads : std::uint8_t {
  none,
  may_start,  ///< It may compile a model, which a forked process can do again.
  in_use,     ///< It runs pictures, and may leave queues and workers that a forked process cannot take over.
};

/// Lent to work that runs without the GIL.
class Unlocked {
 public:
  explicit Unlocked(std::stop_source stop) : stop_(std::move(stop)) {}

  std::stop_token stop() const { return stop_.get_token(); }

  /// For a part that can take long. On the main thread Python's signal handlers run meanwhile, and if one raises, the
  /// part is asked to stop and that exception is thrown.
  void interruptibly(const std::function<void()>& part) const;

 private:
  std::stop_source stop_;
};

/// Releases the GIL for `work`, and then reports its messages. Raises if this process was forked at a
/// moment that rules the work out, or if the interpreter is ending and this is not its main thread.
void without_gil(const std::function<void(const Unlocked&)>& work, Threads threads = Threads::in_use,
                 const std::stop_source& stop = {});

/// All of `work(stop)`, interruptibly.
template <class Work>
auto run_long(Work work, Threads threads = Threads::in_use) {
  std::optional<std::invoke_result_t<Work, std::stop_token>> outcome;
  without_gil(
      [&](const Unlocked& unlocked) { unlocked.interruptibly([&] { outcome.emplace(work(unlocked.stop())); }); },
      threads);
  return *std::move(outcome);
}

/// As work with `Threads::in_use` does, once it has succeeded. It needs the GIL.
void note_that_pictures_ran();

/// Whether this process is the fork of one that had started threads.
bool has_lost_threads();
/// Whether it is the fork of one that had run pictures, so that it can run none.
bool was_forked_after_pictures();

/// An object that a forked process has inherited would wait for ever for its threads, so it is abandoned.
struct DeleteUnlessForked {
  pid_t maker = getpid();

  bool is_inherited() const { return has_lost_threads() && maker != getpid(); }

  void operator()(const auto* object) const {
    if (!is_inherited()) delete object;
  }
};

template <class T>
using Owned = std::unique_ptr<T, DeleteUnlessForked>;

/// For a Console whose lines reach Python's streams.
void queue_message(Console::Level level, std::string text);

/// Passes the messages so far to Python. It needs the GIL.
void report_messages();

}  // namespace tercel::python
