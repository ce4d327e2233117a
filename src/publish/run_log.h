#pragma once

#include <cstddef>
#include <map>
#include <set>
#include <string>

#include "output/text_forms.h"
#include "publish/console.h"

namespace tercel {

/// The first lines of a run.
void print_banner(Console& console, const std::string& model, Task task, const std::string& runtime);

/// What the console says of a run's results: a line for each, the progress, and the totals.
class RunLog {
 public:
  /// Without `verbose`, only failures and losses are printed.
  RunLog(Console& console, std::size_t inputs, bool verbose) : console_(console), inputs_(inputs), verbose_(verbose) {}

  void add(const Result& result, Names names);
  void print_speed(double seconds, int batch, int channels) const;
  /// Dropped frames, outages, and how many inputs failed.
  void print_losses() const;

  std::size_t done() const { return done_; }
  std::size_t failed_inputs() const { return failed_.size(); }

 private:
  struct StreamTotals {
    std::string path;
    std::size_t frames = 0;
    std::size_t dropped = 0;
    double down = 0;  // Seconds.
  };

  std::string prefix(const Result& result) const;
  void add_arrival(const Result& result, const Arrival& arrival);

  Console& console_;
  std::size_t inputs_;
  bool verbose_;
  std::size_t done_ = 0;
  std::set<std::size_t> failed_;
  std::map<std::size_t, StreamTotals> streams_;
  Speed total_;
  Size last_input_;
};

}  // namespace tercel
