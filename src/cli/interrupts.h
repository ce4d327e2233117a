#pragma once

#include <stop_token>
#include <thread>

namespace tercel {

/// While it exists, SIGINT, SIGTERM and SIGHUP request a stop, so that files can be finished. Another one, a second or
/// more later, ends the process at once. There may be only one at a time.
class Interrupts {
 public:
  explicit Interrupts(std::stop_source stop);
  Interrupts(const Interrupts&) = delete;
  Interrupts& operator=(const Interrupts&) = delete;
  ~Interrupts();

  /// The signal that arrived, or 0.
  static int received();

 private:
  std::jthread watcher_;
};

}  // namespace tercel
