#pragma once

#include <functional>
#include <memory>
#include <stop_token>

#include "keys/val_keys.h"
#include "pipeline/predictor.h"
#include "publish/console.h"

namespace tercel {

struct Validated {
  Report report;
  std::size_t pictures = 0;
  std::vector<std::string> skipped;  ///< The dataset's, and those that failed on the way.
  Speed speed;                       ///< The mean.
};

/// A model and a dataset, ready to be held against each other.
class Validation {
 public:
  /// Does all that can fail before the first picture.
  Validation(ValSettings settings, Console& console, std::stop_token stop, const Locator& locate = locate_model);

  const Predictor& predictor() const { return *predictor_; }
  const Dataset& dataset() const { return dataset_; }
  /// With what the dataset decides.
  const ValSettings& settings() const { return settings_; }

  /// Names each skipped picture on the console. `use` gets the other results, unclipped. Throws if it is stopped.
  Validated run(const std::function<void(Result&)>& use) const;

 private:
  ValSettings settings_;
  Console& console_;
  std::shared_ptr<const Predictor> predictor_;
  Dataset dataset_;
};

}  // namespace tercel
