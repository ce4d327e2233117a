#include "load/calibrating.h"

#include <cstring>
#include "backends/choice.h"
#include "base/cache.h"
#include "base/cores.h"
#include "base/digest.h"
#include "base/log.h"
#include "base/text.h"
#include "calibration/calibrate.h"
#include "evaluation/drift.h"
#include "load/describe.h"

namespace tercel {
namespace {

/// Runs a model on a few pictures, and holds its results against those in float32.
class Trials {
 public:
  Trials(ModelFile file, const LoadOptions& options, std::vector<Example> examples)
      : file_(std::move(file)),
        settings_(choose_backends({.backend = "tercel", .threads = options.threads}, file_)),
        examples_(std::move(examples)),
        references_(results_of(file_)) {}

  double drift_of(const Calibration& calibration) const {
    GraphModel graph = *file_.graph;
    quantise(graph, calibration);
    Drift drift;
    for (std::size_t i = 0; const Result& result : results_of(file_.with_graph(std::move(graph))))
      drift += meter_.between(references_[i++], result);
    return drift.difference.mean();
  }

 private:
  std::vector<Result> results_of(const ModelFile& file) const {
    const Network network(file, file.metadata, settings_, {.sparse_head = true});
    const Selection selection{.conf = meter_.search_conf(), .text_rules = network.info().text_rules};
    std::vector<Result> results;
    for (const auto& [input, geometry] : examples_) {
      const std::shared_ptr<Request> request = network.program().acquire(input.shape());
      std::memcpy(request->input(0, input.shape()).data(), input.data(), input.byte_size());
      Result& result = results.emplace_back(Result{.geometry = geometry});
      network.postprocess(request->run(), 0, static_cast<int>(input.shape().front()), selection, result);
    }
    return results;
  }

  const ModelFile file_;
  const CompileSettings settings_;
  const DriftMeter meter_{Thresholds().conf, {}, {}};
  const std::vector<Example> examples_;
  const std::vector<Result> references_;
};

}  // namespace

Calibration calibrate(const Stage& stage, std::span<const Input> stills, std::optional<Size> imgsz, bool is_symmetric,
                      const std::stop_token& stop) {
  constexpr std::size_t kFewestAdvised = 20;
  const ModelFile& file = stage.file();
  if (!file.graph)
    fail(ErrorKind::argument, "only its runtime reads {} models. Calibrate the model that it was made from",
         file.format);
  if (file.is_quantised)
    fail(ErrorKind::argument, "it is quantised already. Calibrate the model that it was made from");
  stage.require_recipe();
  const ModelInfo& info = stage.info();
  Recipe recipe = info.recipe;
  if (imgsz) recipe.size = accepted_size(info, *imgsz);
  if (info.transforms) recipe = info.transforms->applied_to(recipe);
  ModelFile floats = file;
  floats.metadata = stage.metadata();
  floats = floats.with_graph(rewritten(file, {.brings_weights_inside = true, .finishes = true}, floats.metadata));

  const auto example = [&](const Input& still) { return example_of(still, recipe, info.fixed_batch.value_or(1)); };
  const auto make = [&](std::size_t index) {
    try {
      return example(stills[index]).input;
    } catch (const Error& error) {
      warn("skipped {}", error.what());
      return Tensor();
    }
  };
  std::optional<Trials> trials;
  const auto drift_of = [&](const Calibration& calibration, std::span<const std::size_t> tried) {
    if (!trials) {
      std::vector<Example> examples;
      for (const std::size_t index : tried) examples.push_back(example(stills[index]));
      trials.emplace(floats, stage.options(), std::move(examples));
    }
    return trials->drift_of(calibration);
  };
  const int threads = stage.options().threads > 0 ? stage.options().threads : available_cores();
  Calibration calibration =
      calibrate(*floats.graph, {stills.size(), make}, {is_symmetric, recipe.size, threads, stop, drift_of});
  if (calibration.pictures < kFewestAdvised)
    warn("it was calibrated on only {}; 100 or more are safer", plural(calibration.pictures, "picture"));
  return calibration;
}

Calibration calibration_for(const std::shared_ptr<const HeldFile>& source, LoadOptions options) {
  const PictureFiles files(std::exchange(options.calibrate, {}));
  const bool is_symmetric = DeviceName::parse(options.device).is_nvidia();  // TensorRT has no other int8.
  const std::string key =
      fingerprint({"calibration", TERCEL_VERSION, source->fingerprint(), files.stamps(), options.recipe,
                   options.task ? to_string(*options.task) : "",
                   fmt::format("{} {} {}", options.nms == false, options.line_height, is_symmetric)});
  const std::optional<Cache> cache =
      source->may_cache() && options.speedups ? Cache::named("calibrated", options.cache_folder) : std::nullopt;
  if (const std::optional<std::string> saved = cache ? cache->load(key) : std::nullopt)
    return Calibration::from_bytes(*saved);

  options.quantize = 32;
  options.device = options.backend = "";
  std::optional<Stage> stage;
  {
    const WarningScope silence([](std::string_view /*warning*/) {});  // The stage that asked gives the same ones.
    stage.emplace(source, options).info();
  }
  const std::vector<Input> stills = stills_of(files.used, kMostCalibrated, options.stop);
  Calibration calibration = calibrate(*stage, stills, std::nullopt, is_symmetric, options.stop);
  if (cache) cache->store(key, calibration.to_bytes());
  return calibration;
}

}  // namespace tercel
