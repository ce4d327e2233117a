#pragma once

#include <cstddef>
#include <stop_token>
#include <vector>

#include "publish/publisher.h"

namespace tercel {

/// The modes `predict` and `track`: a source through a model, to the console, the screen and files.
class PredictMode {
 public:
  /// Does all that can fail before the first picture: finds the files, loads the model, and opens the outputs.
  PredictMode(PredictSettings settings, Console& console, std::stop_token stop);

  /// Returns how many inputs failed. After a stop, and also when it throws, what was saved so far is whole.
  std::size_t run();

 private:
  void work();

  PredictSettings settings_;
  Console& console_;
  std::vector<Input> inputs_;  // Until `run_` takes them.
  Predictors predictors_;
  Work work_;  // The same. It is planned first, so that a bad option opens no output.
  Publisher publisher_;
  Run run_;
};

}  // namespace tercel
