#include "modes/measuring.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "base/cores.h"
#include "base/error.h"
#include "base/process.h"
#include "load/model_parts.h"
#include "media/frames.h"
#include "modes/layer_table.h"
#include "predict/inference.h"
#include "preprocess/preprocess.h"
#include "spec/batch.h"

namespace tercel {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::size_t kMostPictures = 16;
constexpr std::size_t kFewestRuns = 5;

Image grey_picture(const Recipe& recipe) {
  Image picture = recipe.colors == PixelFormat::bands ? Image::with_bands(recipe.size, recipe.bands)
                                                      : Image(recipe.size, PixelFormat::bgr);
  std::memset(picture.mutable_row(0), 114, picture.row_stride() * picture.height());
  return picture;
}

/// Decoded beforehand. The time after the network depends on what they show.
std::vector<Image> choose_pictures(const Call& call, const Settings& settings) {
  if (settings.sources.empty()) return {grey_picture(call.first().recipe)};
  std::vector<Image> pictures;
  FrameReader frames([source = Source(settings.sources.front())]() mutable { return source.next(); }, call.reading);
  for (std::optional<Frame> frame; pictures.size() < kMostPictures && (frame = frames.next());)
    pictures.push_back(concerning(frame->path, ErrorKind::input, frame->decode));
  return pictures.empty() ? std::vector{grey_picture(call.first().recipe)} : pictures;
}

/// A model that has compiled all that these pictures need.
struct Subject {
  Subject(const Model& opened, const Settings& settings, Performance performance)
      : model(opened.with(settings.load)), options(settings.predict) {
    options.performance = performance;
    if (performance == Performance::latency) options.batch = 1;
    pictures = choose_pictures(Call(model, {options}), settings);
    std::vector<Size> sizes(pictures.size());
    std::ranges::transform(pictures, sizes.begin(), &Image::size);
    model.warmup(sizes, options);
    for (const Image& picture : pictures) model.predict_one(picture, options);
  }

  Model model;
  PredictOptions options;
  std::vector<Image> pictures;
};

/// The pictures in turn, until the time is up.
Source for_a_while(const std::vector<Image>& pictures, double seconds) {
  return [&pictures, seconds, watch = Stopwatch(), count = std::size_t{0}]() mutable -> std::optional<Input> {
    if (count >= kFewestRuns && watch.elapsed() > 1000 * seconds) return std::nullopt;
    return pictures[count++ % pictures.size()];
  };
}

Json measure_latency(const Subject& subject, double seconds) {
  std::vector<double> times;
  for (Source source = for_a_while(subject.pictures, seconds); std::optional<Input> picture = source.next();) {
    const Stopwatch watch;
    subject.model.predict_one(std::move(*picture), subject.options);
    times.push_back(watch.elapsed());
  }
  std::ranges::sort(times);
  const auto percentile = [&](double share) {
    return times[static_cast<std::size_t>(std::ceil(share * static_cast<double>(times.size()))) - 1];
  };
  return {{"runtime", subject.model.runtime()},
          {"latency_median_ms", percentile(0.5)},
          {"latency_p99_ms", percentile(0.99)},
          {"latency_runs", times.size()},
          {"memory_mb", static_cast<double>(peak_memory()) / 1e6}};
}

double measure_throughput(const Subject& subject, double seconds) {
  const Stopwatch watch;
  double count = 0;
  for (const Result& result : subject.model.predict(for_a_while(subject.pictures, seconds), subject.options)) {
    if (result.error) throw Error(*result.error);
    ++count;
  }
  return 1000 * count / watch.elapsed();
}

Json accuracy_of(const Model& model, Settings settings, Console& console) {
  settings.val.batch = 1;
  settings.predict.conf.reset();
  settings.load.performance = Performance::throughput;
  const Validated outcome = measure_accuracy(model.with(settings.load), settings, console);
  const Report& report = outcome.report;
  const std::map<std::string, double> metrics(report.metrics.begin(), report.metrics.end());
  return {{"metric", report.headline},
          {"accuracy", metrics.at(report.headline)},
          {"metrics", metrics},
          {"skipped", outcome.skipped.size()}};
}

}  // namespace

Json measure_row(const Model& model, const Settings& settings, Console& console) {
  Json row;
  {
    const Subject subject(model, settings, Performance::latency);
    const Placement& placement = parts_of(subject.model).first().any_network().program().placement();
    if (settings.load.quantize == 16 && placement.precision == ElementType::float32)
      fail(ErrorKind::unavailable, "this device has no 16-bit arithmetic");
    row = measure_latency(subject, settings.benchmark_seconds);
  }
  row["images_per_second"] =
      measure_throughput(Subject(model, settings, Performance::throughput), settings.benchmark_seconds);
  if (!settings.val.data.empty()) row.update(accuracy_of(model, settings, console));
  return row;
}

Json measure_layers(const Model& model, Settings settings, Console& console) {
  constexpr double kMostRuns = 200;
  if (is_one_of(settings.load.backend, {"", "auto"})) settings.load.backend = "tercel";
  settings.load.quantize = settings.benchmark_bits.value_or(settings.load.quantize);
  const Subject subject(model, settings, Performance::latency);
  const Call call(subject.model, {subject.options});
  const Step& step = call.first();
  Result picture = decoded({.decode = [&] { return subject.pictures.front(); }}, step.recipe);
  if (picture.error || !plan_geometry(step.recipe, picture)) throw Error(*picture.error);
  const Shape shape = step.network->input_shape(step.recipe, 1, picture.geometry.size());
  const std::shared_ptr<Request> request = step.network->program().acquire(shape);
  const Tensor input = request->input(0, shape);
  preprocess(picture.image, step.recipe, picture.geometry, input[0]);
  fill_with_zeros(input, 1);

  const Stopwatch watch;
  request->run();
  const double runs = std::clamp<double>(1000 * settings.benchmark_seconds / watch.elapsed(), kFewestRuns, kMostRuns);
  const std::vector<LayerCost> layers = request->profile(static_cast<int>(runs));
  if (layers.empty()) fail(ErrorKind::argument, "layers=True is for backend=tercel");
  console.line(fmt::format("{}, for an input of {}", step.network->program().runtime(), to_string(shape)));
  return report_layers(layers, settings.load.threads > 0 ? settings.load.threads : available_cores(), console);
}

}  // namespace tercel
