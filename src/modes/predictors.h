#pragma once

#include <optional>
#include <string>

#include "modes/settings.h"
#include "tercel/ocr.h"

namespace tercel {

/// What the keys of `predict` name: one model, or the stages of OCR.
class Predictors {
 public:
  Predictors(const PredictSettings& settings, const LoadOptions& options);

  /// The detector, if there is one. It gives the class names.
  const Model& first() const { return first_; }
  Task task() const { return ocr_ ? Task::ocr : first_.task(); }

  Results predict(Source source, const PredictOptions& options) const {
    return ocr_ ? ocr_->predict(std::move(source), options) : first_.predict(std::move(source), options);
  }
  /// Or with `tracker`, tracks.
  Results run(Source source, const PredictOptions& options, const std::optional<TrackerOptions>& tracker) const {
    return tracker ? first_.track(std::move(source), options, *tracker) : predict(std::move(source), options);
  }
  Result predict_one(Input picture, const PredictOptions& options) const {
    return ocr_ ? ocr_->predict_one(std::move(picture), options) : first_.predict_one(std::move(picture), options);
  }

 private:
  Model first_;
  std::optional<Ocr> ocr_;
};

}  // namespace tercel
