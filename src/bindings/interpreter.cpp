#include "bindings/interpreter.h"

#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <future>
#include <list>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include "base/error.h"
#include "base/log.h"
#include "base/on_exit.h"
#include "base/text.h"
#include "bindings/bindings.h"
#include "bindings/convert.h"

namespace tercel::python {

struct Channel::Messages {
  std::mutex mutex;
  std::vector<std::pair<Console::Level, std::string>> waiting;

  void add(Console::Level level, std::string text) {
    const std::scoped_lock lock(mutex);
    waiting.emplace_back(level, std::move(text));
  }

  auto take() {
    const std::scoped_lock lock(mutex);
    return std::exchange(waiting, {});
  }
};

namespace {

using namespace std::chrono_literals;

using Messages = Channel::Messages;

/// The GIL guards all but `messages`, since a lock of our own could be held at the moment of a fork.
struct State {
  nb::object report;
  nb::object make_error;
  unsigned long main_thread = 0;
  std::list<std::stop_source> running;
  bool has_started_threads = false;
  bool has_run_pictures = false;
  bool has_lost_threads = false;
  bool was_forked_after_pictures = false;
  bool was_forked_in_a_call = false;  // So any lock may be held for ever.
  bool is_ending = false;
  Messages messages;  // Warnings from threads that work for no one call, such as a runtime's.
};

/// Never destroyed: it holds Python's objects, and would outlive the interpreter.
State& state() {
  static auto* const only = new State;
  return *only;
}

bool is_main_thread() { return PyThread_get_thread_ident() == state().main_thread; }

/// Python ends a thread without a word for this exception.
void leave_if_ending() {
  if (!state().is_ending || is_main_thread()) return;
  PyErr_SetNone(PyExc_SystemExit);
  throw nb::python_error();
}

/// Python kills a daemon thread that asks for the GIL too late, which C++ frames do not survive, and the runtimes'
/// statics go while it computes. So all work is brought to an end first.
void prepare_for_exit() {
  state().is_ending = true;
  for (const std::stop_source& stop : state().running) stop.request_stop();
  while (!state().running.empty()) {
    const nb::gil_scoped_release release;
    std::this_thread::sleep_for(1ms);
  }
}

void recover_from_fork() {
  State& now = state();
  now.main_thread = PyThread_get_thread_ident();
  now.was_forked_in_a_call |= !now.running.empty();
  now.was_forked_after_pictures = now.has_run_pictures;
  now.has_lost_threads = now.has_started_threads = now.has_started_threads || !now.running.empty();
  new std::list(std::move(now.running));  // NOLINT: abandoned, as their threads are.
  now.running.clear();
  new (&now.messages) Messages;  // The parent reports those that wait, and one of its threads may hold the lock.
  if (!now.has_lost_threads) return;
  // This runs before the runtimes' destructors would, which wait for their threads.
  on_exit(
      [](int status, void* /*unused*/) {
        std::fflush(nullptr);
        _exit(status);
      },
      nullptr);
}

void translate(const std::exception_ptr& thrown, void* /*unused*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const nb::cast_error&) {
    throw;  // An argument of the wrong type.
  } catch (const std::exception&) {
    const nb::object raised = to_exception(current_error(""));
    PyErr_SetObject(raised.type().ptr(), raised.ptr());
  }
}

}  // namespace

Channel::Channel()
    : messages_(std::make_shared<Messages>()),
      console_(stop_.get_token(), [messages = messages_](Console::Level level, std::string text) {
        messages->add(level, std::move(text));
      }) {}

WarningHandler Channel::on_warning() const {
  return [messages = messages_](std::string_view text) { messages->add(Console::Level::error, printable(text)); };
}

void Channel::interruptibly(const std::function<void()>& part) const {
  if (!is_main_thread()) return part();
  // Its destructor waits.
  std::future<void> done = std::async(std::launch::async, [&] {
    const WarningScope scope(on_warning());
    part();
  });
  try {
    while (done.wait_for(50ms) == std::future_status::timeout) {
      const nb::gil_scoped_acquire gil;
      if (PyErr_CheckSignals() != 0) throw nb::python_error();
      report();
    }
  } catch (const nb::python_error&) {
    stop_.request_stop();
    throw;
  }
  done.get();
}

void Channel::report() const {
  for (Messages* messages : {&state().messages, messages_.get()}) {
    for (const auto& [level, message] : messages->take()) state().report(static_cast<int>(level), to_text(message));
  }
}

void without_gil(const std::function<void()>& work, Threads threads, const Channel& channel) {
  State& now = state();
  if (now.was_forked_in_a_call || (now.was_forked_after_pictures && threads != Threads::none)) {
    throw Error(
        ErrorKind::unavailable,
        "this process was forked from one that had already run Tercel, and the runtimes' threads do not survive "
        "a fork. Start workers with multiprocessing.get_context('spawn'), or fork before the first picture");
  }
  leave_if_ending();
  now.has_started_threads |= threads != Threads::none;
  const auto entry = now.running.insert(now.running.end(), channel.stop());
  const OnExit leave([&] {
    if (!now.was_forked_in_a_call) now.running.erase(entry);  // A signal's handler may have forked.
  });
  std::exception_ptr failure;
  try {
    const nb::gil_scoped_release release;
    const WarningScope scope(channel.on_warning());
    work();
  } catch (const std::exception&) {
    failure = std::current_exception();
  }
  if (threads == Threads::in_use && !failure) note_that_pictures_ran();
  leave_if_ending();
  channel.report();
  if (failure) std::rethrow_exception(failure);
}

void note_that_pictures_ran() { state().has_run_pictures = true; }

bool has_lost_threads() { return state().has_lost_threads; }

bool was_forked_after_pictures() { return state().was_forked_after_pictures || state().was_forked_in_a_call; }

nb::object to_exception(const Error& error) {
  return state().make_error(static_cast<int>(error.kind()), to_text(printable(error.what())), error.is_missing_file());
}

void bind_interpreter(nb::module_& module) {
  module.def("connect", [](nb::callable report, nb::callable make_error, unsigned long main_thread) {
    state().report = std::move(report);
    state().make_error = std::move(make_error);
    state().main_thread = main_thread;
    set_warning_handler([](std::string_view text) { state().messages.add(Console::Level::error, printable(text)); });
  });
  module.def("prepare_for_exit", prepare_for_exit);
  module.def("recover_from_fork", recover_from_fork);
  nb::register_exception_translator(translate);
}

}  // namespace tercel::python
