#include "cli/interrupts.h"

#include <semaphore.h>

#include <atomic>
#include <csignal>
#include <cstdlib>

#include "base/stopwatch.h"

namespace tercel {
namespace {

// A signal handler may do little more than post a semaphore, so a thread does the rest.
sem_t wake;
std::atomic<int> latest_signal = 0;

void on_signal(int number) {
  latest_signal = number;
  sem_post(&wake);
}

void handle_all(void (*handler)(int)) {
  struct sigaction action{};
  action.sa_handler = handler;
  action.sa_flags = SA_RESTART;
  sigaction(SIGINT, &action, nullptr);
  sigaction(SIGTERM, &action, nullptr);
  struct sigaction hangup{};
  sigaction(SIGHUP, nullptr, &hangup);
  if (hangup.sa_handler != SIG_IGN) sigaction(SIGHUP, &action, nullptr);  // `nohup` ignores it, and means to.
}

void watch(const std::stop_token& done, const std::stop_source& stop) {
  constexpr double kMillisecondsToInsist = 1000;  // Tools such as `timeout` send one signal twice.
  Stopwatch since_first;
  while (true) {
    if (sem_wait(&wake) != 0) continue;
    if (done.stop_requested()) return;
    if (stop.request_stop()) {
      since_first.lap();
    } else if (since_first.elapsed() >= kMillisecondsToInsist) {
      std::_Exit(128 + latest_signal);
    }
  }
}

}  // namespace

Interrupts::Interrupts(std::stop_source stop) {
  sem_init(&wake, 0, 0);
  watcher_ = std::jthread(watch, std::move(stop));
  handle_all(on_signal);
}

Interrupts::~Interrupts() {
  handle_all(SIG_DFL);
  watcher_.request_stop();
  sem_post(&wake);
}

int Interrupts::received() { return latest_signal; }

}  // namespace tercel
