#include "modes/validation.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "pipeline/forward.h"
#include "pipeline/validation.h"
#include "spec/task.h"

namespace tercel {
namespace {

std::shared_ptr<const Predictor> load(const ValSettings& settings, Console& console, std::stop_token stop,
                                      const Locator& locate) {
  LoadOptions options = console.watching(settings.common.load, std::move(stop));
  options.performance = Performance::throughput;
  std::shared_ptr<const Predictor> predictor = Predictor::load(settings.common.model, options, locate);
  console.end_progress();
  if (predictor->info().head.task == Task::ocr) fail(ErrorKind::argument, "val has no metrics for the task ocr");
  return predictor;
}

/// Completes the settings from those that the model was trained with, and reads the dataset.
Dataset open_dataset(ValSettings& settings, const Predictor& predictor, const std::stop_token& stop) {
  const Metadata& trained = predictor.stated();
  settings.scoring.single_cls = settings.single_cls.value_or(trained.single_cls);
  if (settings.data.empty() && FileIdentity::of(trained.data)) settings.data = trained.data;
  if (settings.data.empty()) fail(ErrorKind::argument, "val needs a dataset, as in data=data.yaml");
  return read_dataset(settings.data, settings.split, predictor.info(), settings.scoring.single_cls, stop);
}

/// Fills in what depends on the model and the dataset.
void complete(ValSettings& settings, Task task, const Dataset& dataset) {
  constexpr int kUsualMaxDet = 300;
  if (!finds_objects(task)) return;
  settings.save_json = settings.save_json || dataset.is_coco;
  PredictOptions& options = settings.common.predict;
  options.conf = options.conf.value_or(task == Task::obb ? 0.01F : 0.001F);
  options.agnostic_nms = options.agnostic_nms || settings.scoring.single_cls;
  if (options.max_det.value_or(kUsualMaxDet) != kUsualMaxDet) return;
  options.max_det = kUsualMaxDet;
  for (const Sample& sample : dataset.samples)
    options.max_det = std::max(*options.max_det, static_cast<int>(sample.labels.size()));
}

}  // namespace

Validation::Validation(ValSettings settings, Console& console, std::stop_token stop, const Locator& locate)
    : settings_(std::move(settings)),
      console_(console),
      predictor_(load(settings_, console, stop, locate)),
      dataset_(open_dataset(settings_, *predictor_, stop)) {
  complete(settings_, predictor_->info().head.task, dataset_);
  settings_.common.predict.batch = settings_.batch;
  settings_.common.predict.stop = std::move(stop);
}

Validated Validation::run(const std::function<void(Result&)>& use) const {
  const std::vector<Sample>& samples = dataset_.samples;
  std::vector<Size> sizes;
  std::vector<fs::path> pictures;
  for (const Sample& sample : samples) {
    sizes.push_back(sample.size);
    pictures.push_back(sample.picture);
  }
  const Exam exam{predictor_->info(), dataset_, settings_.scoring};
  const std::unique_ptr<Scorer> scorer = make_scorer(exam);
  std::vector<Scorer::Tally> tallies(samples.size());  // Each is set by a worker, and used when its result has come.

  const PredictOptions& options = settings_.common.predict;
  const bool saves_masks = settings_.save_json || settings_.common.save.labels;
  Work work = plan_validation(predictor_, options, sizes, saves_masks ? Scoring::yes : Scoring::with_coarse_masks);
  work.predict = [&, predict = std::move(work.predict)](std::vector<Frame> frames) {
    std::vector<Result> results = predict(std::move(frames));
    for (Result& result : results) {
      try {
        if (!result.error && !options.stop.stop_requested())
          tallies[result.input] = scorer->compare(samples[result.input], result);
      } catch (const std::exception&) {
        result = failed(result, ErrorKind::input);
      }
    }
    return results;
  };

  Validated outcome;
  const auto skip = [&](const std::string& cause) { console_.error("skipped " + outcome.skipped.emplace_back(cause)); };
  std::ranges::for_each(dataset_.skipped, skip);
  console_.progress(0, 0);
  Speed sum;
  for (Run run(std::move(work), pictures); std::optional<Result> result = run.next();) {
    if (result->error) {
      skip(result->error->what());
      continue;
    }
    std::exchange(tallies[result->input], nullptr)();
    const auto [decode, preprocess, inference, postprocess] = result->speed;
    sum = {sum.decode + decode, sum.preprocess + preprocess, sum.inference + inference, sum.postprocess + postprocess};
    console_.progress(static_cast<double>(result->input + 1) / static_cast<double>(samples.size()), ++outcome.pictures);
    if (use) use(*result);
  }
  console_.end_progress();
  if (options.stop.stop_requested()) fail(ErrorKind::stopped, "the validation was stopped, so there are no metrics");
  if (outcome.pictures == 0) fail(ErrorKind::input, "every picture was skipped, so there are no metrics");

  const auto count = static_cast<double>(outcome.pictures);
  outcome.speed = {sum.decode / count, sum.preprocess / count, sum.inference / count, sum.postprocess / count};
  outcome.report = scorer->report();
  return outcome;
}

}  // namespace tercel
