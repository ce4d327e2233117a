#pragma once

#include <memory>
#include <optional>
#include <span>

#include "media/display.h"
#include "modes/predictors.h"
#include "modes/run_log.h"
#include "modes/saver.h"

namespace tercel {

/// Takes the results of one `predict` or `track` to where its keys say: files, the console and the screen.
class Publisher {
 public:
  /// Opens the outputs. All but `inputs` must outlive it.
  Publisher(const PredictSettings& settings, const Predictors& predictors, std::span<const Input> inputs,
            Console& console);

  /// In the results' order, and always from one thread if they are shown.
  void publish(const Rendered& rendered);
  /// From a window.
  bool is_dismissed() const { return is_dismissed_; }

  /// Makes what was saved so far whole.
  void close();
  void print_totals(double seconds) const;

  std::size_t failed_inputs() const { return log_.failed_inputs(); }
  /// Empty if nothing is saved.
  fs::path folder() const { return saver_ ? saver_->folder().path() : fs::path(); }

 private:
  void open_outputs(std::span<const Input> inputs);
  void show(const Rendered& rendered);

  const PredictSettings& settings_;
  const Predictors& predictors_;
  Console& console_;
  ProtectedFiles protected_;
  std::optional<File> jsonl_;
  std::optional<Saver> saver_;
  std::optional<std::unique_ptr<Display>> display_;  // Null if there is no screen.
  bool is_dismissed_ = false;
  RunLog log_;
};

/// Null, after a warning, if there is no screen.
std::unique_ptr<Display> open_display();

}  // namespace tercel
