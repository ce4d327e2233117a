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

/// What a run says to the person watching: lines, warnings, errors, and on a terminal a progress bar below them.
/// Control characters in a message are shown, not obeyed. While it exists it takes the library's warnings.
class Console {
 public:
  enum class Level : std::uint8_t { line, notice, error };
  /// It must be safe from any thread.
  using Sink = std::function<void(Level level, std::string text)>;

  Console();
  /// For a program that has a console of its own. There is then no bar, and warnings stay with their handler.
  explicit Console(Sink sink) : sink_(std::move(sink)), is_terminal_(false) {}
  Console(const Console&) = delete;
  Console& operator=(const Console&) = delete;
  ~Console();

  /// Lines go to standard output, unless that is needed for data. Warnings and errors never do.
  void leave_standard_output() { lines_ = stderr; }

  /// Throws if the line cannot be written, as when a pipe has closed.
  void line(std::string_view text);
  void error(std::string_view text);

  /// `fraction` is of the whole run, and `done` counts pictures and frames.
  void progress(double fraction, std::size_t done);
  /// The options, for a load that can be stopped. It names each large download once, on stderr, and shows a bar for it.
  LoadOptions watching(LoadOptions options, std::stop_token stop) {
    options.on_download = [this](const DownloadProgress& progress) { download(progress); };
    options.stop = std::move(stop);
    return options;
  }
  void end_progress();

 private:
  void download(const DownloadProgress& progress);
  bool write(Level level, std::string_view prefix, std::string_view text);
  void show_bar(std::string bar);

  Sink sink_;
  std::mutex mutex_;
  std::FILE* lines_ = stdout;
  bool is_terminal_;
  std::string bar_;       // As it is on the screen; empty if it is not.
  std::string download_;  // The name of the latest.
  Stopwatch since_start_;
  Stopwatch since_bar_;
};

}  // namespace tercel
