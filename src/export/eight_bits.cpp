#include "export/eight_bits.h"

#include "base/log.h"
#include "base/text.h"
#include "export/exported_graph.h"
#include "graph/onnx/onnx.h"
#include "load/calibrating.h"
#include "tercel/model.h"

namespace tercel {
namespace {

constexpr std::size_t kMostJudged = 40;  // Pictures.
constexpr float kJudgedConf = 0.4F;
constexpr double kCollapse = 0.25;  // A mean difference. Sound models have a fifth of it.

struct Stills {
  std::vector<Input> used;
  std::vector<Input> judged;
};

/// Without other pictures to judge by, every fifth is set aside.
Stills choose_stills(const PictureFiles& files, const std::stop_token& stop) {
  Stills stills{stills_of(files.used, kMostCalibrated, stop), stills_of(files.others, kMostJudged, stop)};
  if (!stills.judged.empty()) return stills;
  const std::size_t count = stills.used.size();
  if (count < 2) fail(ErrorKind::input, "it takes two pictures or more: some to calibrate on, and others to judge by");
  const std::size_t period = std::max(std::min<std::size_t>(5, count), count / kMostJudged);
  for (std::size_t i = 0; Input& still : std::exchange(stills.used, {}))
    (++i % period == 0 ? stills.judged : stills.used).push_back(std::move(still));
  return stills;
}

double median_of(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

/// The export as an ONNX file for this CPU. Warnings about its options are left to the real one.
std::string trial_export(const Stage& stage, ExportOptions options, const Calibration* calibration) {
  const WarningScope silence([](std::string_view /*warning*/) {});
  options.format = ExportFormat::onnx;
  options.tensorrt.reset();
  options.quantize = calibration != nullptr ? 8 : 32;
  options.rows.conf = DriftMeter(kJudgedConf, {}, {}).search_conf();
  return write_onnx(prepare_export(stage, options, calibration).graph);
}

void judge(const Stage& stage, const ExportOptions& options, std::span<const Input> stills, const std::stop_token& stop,
           EightBits& outcome) {
  const WarningHandler silence = [](std::string_view /*warning*/) {};
  const LoadOptions loading{.task = stage.options().task, .recipe = stage.options().recipe, .on_warning = silence};
  const std::string floats = trial_export(stage, options, nullptr);
  const std::array models{Model::load(as_bytes(floats), loading),
                          Model::load(as_bytes(trial_export(stage, options, &outcome.calibration)), loading)};
  const DriftMeter meter(kJudgedConf, {}, {});
  const PredictOptions predicting{.conf = meter.search_conf(), .stop = stop, .on_warning = silence};
  std::array<std::vector<double>, 2> times;
  for (const Input& still : stills) {
    try {
      const std::array results{models[0].predict_one(still, predicting), models[1].predict_one(still, predicting)};
      outcome.drift += meter.between(results[0], results[1]);
      for (std::size_t side = 0; const Result& result : results)
        times.at(side++).push_back(result.speed.preprocess + result.speed.inference + result.speed.postprocess);
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::input) throw;
      warn("skipped {}", error.what());
    }
  }
  if (outcome.drift.pictures == 0) fail(ErrorKind::input, "none of the pictures to judge it by can be used");
  outcome.task = models[0].task();
  outcome.float_milliseconds = median_of(times[0]);
  outcome.milliseconds = median_of(times[1]);
  outcome.float_bytes = floats.size();
}

}  // namespace

std::vector<std::string> EightBits::describe(std::uintmax_t bytes) const {
  std::vector lines{fmt::format("Calibrated on {}: {} in int8", plural(calibration.pictures, "picture"),
                                plural(calibration.layers.size(), "layer"))};
  for (const std::string& node : calibration.kept_in_floats)
    lines.push_back(fmt::format("  {} would hurt, and stays in fp32", node));
  lines.push_back(fmt::format("Size: {:.1f} MB, against {:.1f} in fp32", static_cast<double>(bytes) / 1e6,
                              static_cast<double>(float_bytes) / 1e6));
  lines.push_back(fmt::format("Speed on this CPU: {:.1f} ms for a picture, against {:.1f} in fp32 ({:.2f} x)",
                              milliseconds, float_milliseconds, float_milliseconds / milliseconds));
  lines.push_back(
      fmt::format("Drift from fp32, on {} that it was not calibrated on:", plural(drift.pictures, "picture")));
  for (const std::string& line : tercel::describe(drift, task)) lines.push_back("  " + line);
  return lines;
}

EightBits calibrate_for_export(const Stage& stage, const ExportOptions& options, const std::stop_token& stop) {
  const PictureFiles files(options.calibrate);
  const Stills stills =
      concerning(options.calibrate.string(), ErrorKind::input, [&] { return choose_stills(files, stop); });
  return concerning(stage.source()->name(), ErrorKind::model, [&] {
    const bool is_for_tensorrt = options.tensorrt || options.format == ExportFormat::engine;
    EightBits outcome{calibrate(stage, stills.used, options.imgsz, is_for_tensorrt, stop)};
    judge(stage, options, stills.judged, stop, outcome);
    if (outcome.drift.difference.count == 0)
      warn("the model is sure of nothing in the pictures that were set aside, so its drift is unknown");
    if (outcome.drift.difference.mean() <= kCollapse) return outcome;
    fail(ErrorKind::model,
         "it collapses in 8 bits, so nothing is written. {}. Calibrate on pictures like those that it will see, or "
         "take quantize=16",
         fmt::join(describe(outcome.drift, outcome.task), ". "));
  });
}

}  // namespace tercel
