#pragma once

#include <nanobind/nanobind.h>
#include <unistd.h>

#include <functional>
#include <memory>
#include <optional>
#include <stop_token>

#include "sinks/console.h"

// How native work and the interpreter get along: the GIL, signals, messages, forks and the exit.

namespace tercel::python {

namespace nb = nanobind;

/// What the work does with a runtime's threads, which a forked process lacks.
enum class Threads : std::uint8_t {
  none,
  may_start,  ///< It may compile a model, which a forked process can do again.
  in_use,     ///< It runs pictures, and may leave queues and workers that a forked process cannot take over.
};

/// Links native work to the Python call that it is for. Its lines and warnings wait here, whichever thread they come
/// from, until that call passes them to Python. Worker threads so never need the GIL.
class Channel {
 public:
  Channel();

  Console& console() { return console_; }
  const std::stop_source& stop() const { return stop_; }
  /// For a WarningScope. It may outlive the channel.
  WarningHandler on_warning() const;

  /// For a part that can take long, without the GIL. On the main thread Python's signal handlers run meanwhile, and if
  /// one raises, the part is asked to stop and that exception is thrown.
  void interruptibly(const std::function<void()>& part) const;
  /// Passes the messages so far to Python. It needs the GIL.
  void report() const;

  struct Messages;

 private:
  std::shared_ptr<Messages> messages_;
  std::stop_source stop_;
  Console console_;
};

/// Releases the GIL for `work`, and then reports its messages. Raises if this process was forked at a moment that rules
/// the work out, or if the interpreter is ending and this is not its main thread.
void without_gil(const std::function<void()>& work, Threads threads, const Channel& channel = Channel());

/// All of `work(console)`, interruptibly.
template <class Work>
auto run_long(Work work, Threads threads) {
  Channel channel;
  std::optional<std::invoke_result_t<Work, Console&>> outcome;
  without_gil([&] { channel.interruptibly([&] { outcome.emplace(work(channel.console())); }); }, threads, channel);
  return *std::move(outcome);
}

/// Notes that a forked process could no longer run pictures. It needs the GIL.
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

}  // namespace tercel::python
