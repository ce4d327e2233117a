#include "publish/predictors.h"

#include "base/error.h"
#include "fetch/url.h"

namespace tercel {
namespace {

LoadOptions for_recognizer(LoadOptions options) {
  options.task = Task::ocr;
  options.data.clear();
  options.recipe.clear();
  options.nms.reset();
  return options;
}

LoadOptions without_reading(LoadOptions options) {
  options.dictionary.clear();
  options.line_height = 0;
  return options;
}

std::shared_ptr<const Predictor> load_first(const PredictSettings& settings, const LoadOptions& options,
                                            const ModelFile* opened) {
  if (settings.model.empty()) return Predictor::load(settings.recognizer, for_recognizer(options));
  const LoadOptions own = settings.recognizer.empty() ? options : without_reading(options);
  if (opened == nullptr) return Predictor::load(settings.model, own);
  const std::string name = public_name(settings.model);
  return concerning(name, ErrorKind::model, [&] { return std::make_shared<Predictor>(*opened, own, name, true); });
}

}  // namespace

Predictors::Predictors(const PredictSettings& settings, const LoadOptions& options, const ModelFile* opened)
    : first_(load_first(settings, options, opened)) {
  if (settings.recognizer.empty()) return;
  const bool detects = !settings.model.empty();
  OcrStages& stages = ocr_.emplace(OcrStages{.detector = detects ? first_ : nullptr});
  stages.recognizer = detects ? Predictor::load(settings.recognizer, for_recognizer(options)) : first_;
  if (!settings.orientation.empty())
    stages.orientation = Predictor::load(settings.orientation, without_reading(for_recognizer(options)));
  stages.check();
}

Work Predictors::plan(const PredictOptions& options, const std::shared_ptr<Trackers>& trackers, bool persists,
                      const Tensor& planes) const {
  if (trackers) return plan_tracking(first_, options, trackers, persists, planes);
  if (ocr_ && planes.count() > 0) fail(ErrorKind::argument, "ocr takes pictures, and not a tensor");
  return ocr_ ? ocr_->plan(options) : plan_work(first_, options, planes);
}

}  // namespace tercel
