#pragma once

#include <cstddef>
#include <cstdio>
#include <mutex>
#include <string>
#include <string_view>

#include "base/stopwatch.h"
#include "tercel/options.h"

namespace tercel {

/// What a run says to the person watching: lines, warnings, errors, and on a terminal a progress bar below them.
/// Control characters in a message are shown, not obeyed. While it exists it takes the library's warnings.
class Console {
 public:
  Console();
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
  /// Names each large file once, on stderr, and shows a bar for it.
  void download(const DownloadProgress& progress);
  void end_progress();

 private:
  bool write(std::FILE* stream, std::string_view prefix, std::string_view text);
  void show_bar(std::string bar);

  std::mutex mutex_;
  std::FILE* lines_ = stdout;
  bool is_terminal_;
  std::string bar_;       // As it is on the screen; empty if it is not.
  std::string download_;  // The name of the latest.
  Stopwatch since_start_;
  Stopwatch since_bar_;
};

}  // namespace tercel
