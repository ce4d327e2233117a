#pragma once

#include <cstddef>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "media/display.h"
#include "modes/console.h"
#include "modes/predictors.h"
#include "modes/run_log.h"
#include "modes/saver.h"
#include "modes/settings.h"
#include "tercel/model.h"

namespace tercel {

/// The modes `predict` and `track`: a source through a model, to the console, the screen and files.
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
  void show(const Rendered& rendered);

  PredictSettings settings_;
  Console& console_;
  std::vector<Input> inputs_;
  Predictors predictors_;
  Results results_;
  ProtectedFiles protected_;
  std::optional<File> jsonl_;
  std::optional<Saver> saver_;
  std::unique_ptr<Display> display_;
  bool is_dismissed_ = false;  // From a window.
  RunLog log_;
};

}  // namespace tercel
