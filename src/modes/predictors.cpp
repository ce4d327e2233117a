#include "modes/predictors.h"

namespace tercel {
namespace {

LoadOptions for_recognizer(LoadOptions options) {
  options.task = Task::ocr;
  options.data.clear();
  options.nms.reset();
  return options;
}

LoadOptions without_reading(LoadOptions options) {
  options.dictionary.clear();
  options.line_height = 0;
  return options;
}

Model load_first(const PredictSettings& settings, const LoadOptions& options) {
  if (settings.model.empty()) return Model::load(settings.recognizer, for_recognizer(options));
  return Model::load(settings.model, settings.recognizer.empty() ? options : without_reading(options));
}

}  // namespace

Predictors::Predictors(const PredictSettings& settings, const LoadOptions& options)
    : first_(load_first(settings, options)) {
  if (settings.recognizer.empty()) return;
  const bool detects = !settings.model.empty();
  Ocr::Stages stages{.recognizer = detects ? Model::load(settings.recognizer, for_recognizer(options)) : first_};
  if (detects) stages.detector = first_;
  if (!settings.orientation.empty())
    stages.orientation = Model::load(settings.orientation, without_reading(for_recognizer(options)));
  ocr_.emplace(std::move(stages));
}

}  // namespace tercel
