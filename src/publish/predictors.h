#pragma once

#include <memory>
#include <optional>

#include "keys/settings.h"
#include "ocr/stages.h"
#include "pipeline/track.h"

namespace tercel {

/// What the keys of `predict` name: one model, or the stages of OCR.
class Predictors {
 public:
  Predictors(const PredictSettings& settings, const LoadOptions& options, const Locator& locate = locate_model);

  /// Of the models that were loaded, by their keys. Only with `jsonl`, or for those that a program holds.
  const JobKeys& fingerprints() const { return fingerprints_; }

  /// The detector, if there is one. It gives the class names.
  const Predictor& first() const { return *first_; }
  Names names() const { return first_->info().names; }
  Task task() const { return ocr_ ? Task::ocr : first_->info().head.task; }

  /// With `tracker`, it tracks.
  Work plan(const PredictOptions& options, const std::optional<TrackerOptions>& tracker = {}) const {
    return plan(options, tracker ? std::make_shared<Trackers>(*tracker) : nullptr, tracker && tracker->persist, {});
  }
  /// The same with trackers that may have seen earlier calls. `planes` are as for `plan_work`.
  Work plan(const PredictOptions& options, const std::shared_ptr<Trackers>& trackers, bool persists,
            const Tensor& planes) const;

 private:
  JobKeys fingerprints_;
  std::shared_ptr<const Predictor> first_;
  std::optional<OcrStages> ocr_;
};

}  // namespace tercel
