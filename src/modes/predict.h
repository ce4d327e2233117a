#pragma once

#include <cstddef>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "modes/console.h"
#include "modes/predictors.h"
#include "modes/saver.h"
#include "modes/settings.h"
#include "tercel/model.h"

namespace tercel {

/// The `predict` mode: a source through a model, to the console and to files.
class PredictMode {
 public:
  /// Does all that can fail before the first picture: finds the files, loads the model, and opens the outputs.
  PredictMode(PredictSettings settings, Console& console, std::stop_token stop);

  /// Returns how many inputs failed. After a stop, and also when it throws, what was saved so far is whole.
  std::size_t run();

 private:
  void open_outputs();
  void work();
  void publish(const Rendered& rendered);
  void print_line(const Result& result);
  void print_totals(double seconds);

  PredictSettings settings_;
  Console& console_;
  std::vector<std::string> files_;
  Predictors predictors_;
  Results results_;
  ProtectedFiles protected_;
  std::optional<File> jsonl_;
  std::optional<Saver> saver_;

  std::size_t done_ = 0;
  std::size_t failed_ = 0;
  Speed total_;
  ImageInfo last_geometry_;
};

}  // namespace tercel
