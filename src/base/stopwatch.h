#pragma once

#include <chrono>
#include <utility>

namespace tercel {

class Stopwatch {
 public:
  /// Milliseconds since construction or the last lap.
  double elapsed() const { return Milliseconds(Clock::now() - start_).count(); }

  /// As `elapsed`, and starts again.
  double lap() {
    const Clock::time_point now = Clock::now();
    return Milliseconds(now - std::exchange(start_, now)).count();
  }

 private:
  using Clock = std::chrono::steady_clock;
  using Milliseconds = std::chrono::duration<double, std::milli>;

  Clock::time_point start_ = Clock::now();
};

}  // namespace tercel
