#include <ranges>
#include "base/log.h"
#include "base/text.h"
#include "calibration/pictures.h"
#include "load/model_parts.h"
#include "modes/modes.h"
#include "sinks/val_files.h"
#include "sinks/worst_pictures.h"
#include "spec/class_names.h"
#include "spec/task.h"

namespace tercel {
namespace {

/// Holds each result against its labels, and names on the console each picture that is skipped.
class ScoreSink final : public Sink {
 public:
  ScoreSink(const Exam& exam, Validated& outcome, Console& console)
      : samples_(exam.dataset.samples), scorer_(make_scorer(exam)), outcome_(outcome), console_(console) {
    for (const std::string& cause : exam.dataset.skipped) skip(cause);
  }

  Commit prepare(Delivery& delivery) override {
    Result& result = delivery.result;
    try {
      if (!result.error) {
        return [this, &result, tally = scorer_->compare(samples_[result.input], result)] {
          tally();
          console_.advance(static_cast<double>(result.input + 1) / static_cast<double>(samples_.size()));
        };
      }
    } catch (const std::exception&) {
      result.error = current_error(result.path, ErrorKind::input);
    }
    return [this, &result] { skip(result.error.value().what()); };
  }

  bool is_slow() const override { return true; }
  void close() override { console_.end_progress(); }

  void finish(const Totals& totals) override {
    if (!totals.is_complete) fail(ErrorKind::stopped, "the validation was stopped, so there are no metrics");
    if (totals.pictures == 0) fail(ErrorKind::input, "every picture was skipped, so there are no metrics");
    outcome_.report = scorer_->report();
  }

 private:
  void skip(const std::string& cause) { console_.error("skipped " + outcome_.skipped.emplace_back(cause)); }

  const std::vector<Sample>& samples_;
  std::unique_ptr<Scorer> scorer_;
  Validated& outcome_;
  Console& console_;
};

void warn_of_calibrated(const Dataset& dataset, const fs::path& calibrate) {
  std::vector<fs::path> pictures(dataset.samples.size());
  std::ranges::transform(dataset.samples, pictures.begin(), &Sample::picture);
  if (const std::size_t count = PictureFiles(calibrate).count_used(pictures); count > 0)
    warn("it was calibrated on {} of the {} that it is scored on, which flatters it", count,
         plural(pictures.size(), "picture"));
}

/// Completes the settings from what the model was trained with, and from the dataset that it then reads.
Dataset open_dataset(const Model& model, Settings& settings) {
  const Stage& stage = parts_of(model).first();
  parts_of(model).check();
  const Task task = model.task();
  if (task == Task::ocr || task == Task::embed)
    fail(ErrorKind::argument, "val has no metrics for the task {}", to_string(task));
  ValOptions& val = settings.val;
  val.scoring.single_cls = val.reading.single_cls = val.single_cls.value_or(stage.metadata().single_cls);
  if (val.data.empty() && FileIdentity::of(stage.metadata().data)) val.data = stage.metadata().data;
  if (val.data.empty()) fail(ErrorKind::argument, "val needs a dataset, as in data=data.yaml");
  PredictOptions& options = settings.predict;
  Dataset dataset = read_dataset(val.data, stage.info(), val.reading, options.stop);
  if (stage.options().quantize == 8) warn_of_calibrated(dataset, stage.options().calibrate);

  if (!val.class_names.empty())
    val.scoring.classes = with_named(val.scoring.classes.value_or(std::vector<int>()), val.class_names, model.names());
  options.batch = val.batch;
  if (!finds_objects(task)) return dataset;
  val.save_json = val.save_json || dataset.is_coco;
  options.conf = options.conf.value_or(task == Task::obb ? 0.01F : kValConf);
  val.scoring.conf = *options.conf;
  // The dataset says nothing of the model's other classes, so their boxes are neither right nor false.
  if (!dataset.categories.empty() && !val.scoring.single_cls) {
    const auto labels = std::views::keys(dataset.categories);
    options.classes.emplace(labels.begin(), labels.end());
  }
  options.agnostic_nms = options.agnostic_nms.value_or(false) || val.scoring.single_cls;
  if (int most = Thresholds().max_det; options.max_det.value_or(most) == most) {
    for (const Sample& sample : dataset.samples) most = std::max(most, static_cast<int>(sample.labels.size()));
    options.max_det = most;
  }
  return dataset;
}

/// `saver` may be null.
Validated validate(const Model& model, const Settings& settings, const Dataset& dataset, std::unique_ptr<Sink> saver,
                   Console& console) {
  const bool saves_masks = settings.val.save_json || settings.outputs.save.labels;
  CallOptions options{.predict = settings.predict,
                      .purpose = saves_masks ? Purpose::validation : Purpose::validation_with_coarse_masks};
  std::vector<fs::path> pictures;
  for (const Sample& sample : dataset.samples) {
    options.dataset.push_back(sample.size);
    pictures.push_back(sample.picture);
  }
  Call call(model, std::move(options));
  const Exam exam{parts_of(model).first().info(), dataset, settings.val.scoring};

  Validated outcome;
  Sinks sinks;
  sinks.push_back(std::make_unique<ScoreSink>(exam, outcome, console));
  if (saver) sinks.push_back(std::move(saver));
  outcome.totals = Driver(std::move(call), std::move(pictures), std::move(sinks)).run();
  return outcome;
}

ProtectedFiles files_read_by_val(const Model& model, const Settings& settings, const Dataset& dataset) {
  ProtectedFiles files;
  for (const fs::path& file : parts_of(model).first().source()->files()) files.add(file);
  files.add(settings.val.data);
  for (const Sample& sample : dataset.samples) {
    for (const fs::path& file : {sample.picture, sample.label_file}) files.add(file);
  }
  return files;
}

void print_table(const Report& report, bool has_classes, Console& console) {
  console.line(
      fmt::format("{:>22}{:>11}{:>11}", "Class", fmt::join(report.count_names, ""), fmt::join(report.value_names, "")));
  for (const Report::Row& row : std::span(report.rows).first(has_classes ? report.rows.size() : 1))
    console.line(fmt::format("{:>22}{:>11}{:>11.3g}", row.name, fmt::join(row.counts, ""), fmt::join(row.values, "")));
}

void print_thresholds(const CurveSet& boxes, bool has_classes, Console& console) {
  constexpr std::size_t kWidth = 100;
  if (boxes.mean.best.f1 == 0) return;
  console.line(fmt::format("The best threshold is conf={:.3f}, with a mean F1 of {:.3f}", boxes.mean.best.conf,
                           boxes.mean.best.f1));
  if (!has_classes || boxes.classes.size() < 2) return;
  std::string line = "For each class:";
  for (const Curves& curves : boxes.classes) {
    if (curves.best.f1 == 0) continue;
    const std::string entry = fmt::format(" {}={:.3f},", curves.name, curves.best.conf);
    if (line.size() + entry.size() > kWidth) console.line(std::exchange(line, " "));
    line += entry;
  }
  line.pop_back();
  console.line(line);
}

}  // namespace

Validated measure_accuracy(const Model& model, Settings settings, Console& console) {
  const Dataset dataset = open_dataset(model, settings);
  return validate(model, settings, dataset, nullptr, console);
}

Validated run_val(const Model& model, Settings settings, Console& console) {
  const Dataset dataset = open_dataset(model, settings);
  const OutputOptions& outputs = settings.outputs;
  RunFolder folder(outputs.folder, model.task(), files_read_by_val(model, settings, dataset));
  console.start();
  print_banner(model, console);
  if (!finds_objects(model.task()) && (settings.val.save_json || outputs.save.labels))
    warn("save_json and save_txt have no effect on the task {}", to_string(model.task()));
  if (!finds_objects(model.task()) && settings.val.scoring.keeps_verdicts)
    warn("visualize has no effect on the task {}", to_string(model.task()));

  const bool as_json = settings.val.save_json && finds_objects(model.task());
  Validated outcome =
      validate(model, settings, dataset, detections_sink(folder, outputs.save, as_json, dataset), console);
  outcome.folder = folder.path();
  save_metrics(outcome.report, outcome.totals.mean, outcome.skipped, folder);
  print_table(outcome.report, outputs.verbose, console);
  if (!outcome.report.curves.empty()) print_thresholds(outcome.report.curves.front(), outputs.verbose, console);
  console.line(speed_line(outcome.totals.mean));
  const auto conf = finds_objects(model.task()) ? std::optional(settings.val.scoring.conf) : std::nullopt;
  if (settings.val.plots) save_plots(outcome.report, model.names(), conf, folder);
  if (settings.val.scoring.keeps_verdicts && finds_objects(model.task()))
    console.line(fmt::format("The worst are drawn in visualizations/: {}",
                             plural(save_worst_pictures(outcome.report, model.names(), folder), "picture")));
  console.line(fmt::format("Results saved to {}", folder.path().string()));
  if (const std::size_t skipped = outcome.skipped.size(); skipped > 0)
    console.error(fmt::format("{} of {} were skipped", skipped, plural(skipped + outcome.totals.pictures, "image")));
  return outcome;
}

}  // namespace tercel
