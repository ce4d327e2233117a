#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <functional>
#include <mutex>
#include <stop_token>
#include <string>
#include <string_view>
#include <utility>

#include "base/stopwatch.h"
#include "tercel/options.h"

namespace tercel {

/// A run's link to its user: lines, warnings and errors, a progress bar below them on a terminal, and the request to
/// stop. Control characters in a message are shown, not obeyed.
class Console {
 public:
  enum class Level : std::uint8_t { line, notice, error };
  /// It must be safe from any thread.
  using Writer = std::function<void(Level level, std::string text)>;

  /// The terminal. While it exists, it takes the process's warnings.
  explicit Console(std::stop_token stop);
  /// For a program that has a console of its own. There is then no bar, and warnings stay with their handler.
  Console(std::stop_token stop, Writer writer)
      : stop_(std::move(stop)), writer_(std::move(writer)), is_terminal_(false) {}
  Console(const Console&) = delete;
  Console& operator=(const Console&) = delete;
  ~Console();

  /// Lines go to standard output, unless that is needed for data. Warnings and errors never do.
  void leave_standard_output() { lines_ = stderr; }

  /// Throws if the line cannot be written, as when a pipe has closed.
  void line(std::string_view text);
  void error(std::string_view text);

  const std::stop_token& stop() const { return stop_; }
  /// Names each large download once, on stderr, and shows a bar for it.
  void download(const DownloadProgress& progress);

  /// Says that nothing more can keep the run from starting.
  void start();
  bool has_started() const { return has_started_; }
  /// Counts a picture or frame. `fraction` is of the whole run.
  void advance(double fraction);
  void end_progress();

 private:
  bool write(Level level, std::string_view prefix, std::string_view text);
  void show_bar(std::string bar);

  std::stop_token stop_;
  Writer writer_;
  std::mutex mutex_;
  std::FILE* lines_ = stdout;
  bool is_terminal_;
  bool has_started_ = false;
  std::size_t done_ = 0;
  std::string bar_;       // As it is on the screen; empty if it is not.
  std::string download_;  // The name of the latest.
  Stopwatch since_start_;
  Stopwatch since_bar_;
};

}  // namespace tercel
