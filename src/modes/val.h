#pragma once

#include <cstddef>
#include <optional>

#include "modes/validation.h"
#include "publish/run_folder.h"

namespace tercel {

/// The `val` mode: a model's metrics on a dataset, to the console and to files.
class ValMode {
 public:
  /// Does all that can fail before the first picture.
  ValMode(ValSettings settings, Console& console, std::stop_token stop, const Locator& locate = locate_model);

  /// Returns how many pictures were skipped.
  std::size_t run();

  /// Of `run`.
  const Validated& outcome() const { return outcome_; }
  const ModelInfo& model() const { return validation_.predictor().info(); }
  const fs::path& folder() const { return folder_.path(); }

 private:
  Validated validate_and_save();
  void print(const Validated& outcome) const;

  Console& console_;
  Validation validation_;
  ProtectedFiles protected_;
  RunFolder folder_;
  Validated outcome_;
};

}  // namespace tercel
