#include "tercel/ocr.h"

#include "ocr/stages.h"

namespace tercel {

Ocr::Ocr(const Stages& stages) {
  const auto predictor = [](const std::optional<Model>& model) { return model ? model->predictor_ : nullptr; };
  stages_ = std::make_shared<OcrStages>(
      OcrStages{predictor(stages.detector), predictor(stages.orientation), stages.recognizer.predictor_});
  stages_->check();
}

Results Ocr::predict(Source source, const PredictOptions& options) const {
  return Results(std::make_unique<Run>(stages_->plan(options), std::move(source)));
}

Result Ocr::predict_one(Input picture, const PredictOptions& options) const {
  return run_one(stages_->plan(options), std::move(picture));
}

}  // namespace tercel
