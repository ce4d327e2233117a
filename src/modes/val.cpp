#include "modes/val.h"

#include <fmt/format.h>

#include "base/error.h"
#include "base/log.h"
#include "base/text.h"
#include "modes/report_files.h"
#include "publish/run_log.h"
#include "spec/task.h"

namespace tercel {
namespace {

ProtectedFiles inputs_of(const Validation& validation) {
  ProtectedFiles files;
  files.add_model(validation.settings().common.model);
  files.add(validation.settings().data);
  for (const Sample& sample : validation.dataset().samples) {
    for (const fs::path& file : {sample.picture, sample.label_file}) files.add(file);
  }
  return files;
}

void clip_to_picture(Result& result) {
  for (Detection& found : result.detections) {
    found.box = clamp(found.box, result.size());
    for (Keypoint& keypoint : found.keypoints) keypoint.position = clamp(keypoint.position, result.size());
  }
}

/// A JSON array, written as it grows. It gets its name when it is whole.
class ArrayFile {
 public:
  explicit ArrayFile(fs::path target)
      : target_(std::move(target)), partial_(target_.parent_path()), file_(File::create(partial_.path())) {
    write("[");
  }

  void add(const std::string& items) {
    if (!items.empty()) write((std::exchange(is_empty_, false) ? "\n" : ",\n") + items);
  }

  void finish() {
    write("\n]\n");
    concerning(target_.string(), ErrorKind::output, [&] { partial_.rename(target_); });
  }

 private:
  void write(std::string_view text) const {
    concerning(target_.string(), ErrorKind::output, [&] { file_.write(text); });
  }

  fs::path target_;
  TemporaryFile partial_;
  File file_;
  bool is_empty_ = true;
};

}  // namespace

ValMode::ValMode(ValSettings settings, Console& console, std::stop_token stop, const Locator& locate)
    : console_(console),
      validation_(std::move(settings), console, std::move(stop), locate),
      protected_(inputs_of(validation_)),
      folder_(validation_.settings().common.folder, validation_.predictor().info().head.task, protected_) {}

Validated ValMode::validate_and_save() {
  const ValSettings& settings = validation_.settings();
  const SaveSettings& save = settings.common.save;
  const ModelInfo& model = validation_.predictor().info();
  if (!finds_objects(model.head.task)) {
    if (settings.save_json || save.labels)
      warn("save_json and save_txt have no effect on the task {}", to_string(model.head.task));
    return validation_.run(nullptr);
  }

  std::optional<ArrayFile> json;
  if (settings.save_json) json.emplace(folder_.path() / "predictions.json");
  Validated outcome = validation_.run([&](Result& result) {
    clip_to_picture(result);
    if (json) json->add(coco_rows(result, validation_.dataset().is_coco));
    if (save.labels && !result.detections.empty())
      folder_.write(folder_.labels(folder_.claim_stem(stem_of_file(result.path), result.path, false), {}),
                    label_file(result, model.names, save.label_confidences));
  });
  if (json) json->finish();
  return outcome;
}

void ValMode::print(const Validated& outcome) const {
  const Report& report = outcome.report;
  console_.line(
      fmt::format("{:>22}{:>11}{:>11}", "Class", fmt::join(report.count_names, ""), fmt::join(report.value_names, "")));
  for (const Report::Row& row : report.rows) {
    console_.line(fmt::format("{:>22}{:>11}{:>11.3g}", row.name, fmt::join(row.counts, ""), fmt::join(row.values, "")));
    if (!validation_.settings().common.verbose) break;
  }
  console_.line(fmt::format("Speed: {:.1f}ms preprocess, {:.1f}ms inference, {:.1f}ms postprocess per image",
                            outcome.speed.preprocess, outcome.speed.inference, outcome.speed.postprocess));
}

std::size_t ValMode::run() {
  const ValSettings& settings = validation_.settings();
  const Predictor& predictor = validation_.predictor();
  print_banner(console_, settings.common.model, predictor.info().head.task, predictor.runtime());
  const Validated& outcome = outcome_ = validate_and_save();
  folder_.write(folder_.path() / "metrics.json", metrics_json(outcome));
  print(outcome);
  if (settings.plots) save_plots(outcome.report, predictor.info().names, folder_);
  console_.line(fmt::format("Results saved to {}", folder_.path().string()));
  const std::size_t skipped = outcome.skipped.size();
  if (skipped > 0)
    console_.error(fmt::format("{} of {} were skipped", skipped, plural(skipped + outcome.pictures, "image")));
  return skipped;
}

}  // namespace tercel
