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

}  // namespace

Predictors::Predictors(const PredictSettings& settings, const LoadOptions& options, const Locator& locate) {
  const auto load = [&](const std::string& key, const std::string& location, const LoadOptions& own) {
    const std::string name = public_name(location);
    return concerning(name, ErrorKind::model, [&] {
      const LocatedModel model = locate(location, own);
      std::string fingerprint =
          settings.jsonl.empty() || settings.jsonl == "-" ? model.fingerprint : fingerprint_of(model);
      if (!fingerprint.empty()) fingerprints_[key] = std::move(fingerprint);
      return std::make_shared<const Predictor>(model.file, own, name, true);
    });
  };
  if (settings.recognizer.empty()) {
    first_ = load("model", settings.model, options);
    return;
  }
  OcrStages& stages = ocr_.emplace();
  if (!settings.model.empty()) stages.detector = load("model", settings.model, without_reading(options));
  stages.recognizer = load("recognizer", settings.recognizer, for_recognizer(options));
  if (!settings.orientation.empty())
    stages.orientation = load("orientation", settings.orientation, without_reading(for_recognizer(options)));
  first_ = stages.detector ? stages.detector : stages.recognizer;
  stages.check();
}

Work Predictors::plan(const PredictOptions& options, const std::shared_ptr<Trackers>& trackers, bool persists,
                      const Tensor& planes) const {
  if (trackers) return plan_tracking(first_, options, trackers, persists, planes);
  if (ocr_ && planes.count() > 0) fail(ErrorKind::argument, "ocr takes pictures, and not a tensor");
  return ocr_ ? ocr_->plan(options) : plan_work(first_, options, planes);
}

}  // namespace tercel
