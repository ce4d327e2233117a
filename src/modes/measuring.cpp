#include "modes/measuring.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "base/error.h"
#include "base/process.h"
#include "media/frames.h"
#include "modes/validation.h"
#include "pipeline/run.h"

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

std::vector<Image> first_pictures(Source source, const ReadOptions& reading) {
  std::vector<Image> pictures;
  FrameReader frames(std::move(source), reading);
  for (std::optional<Frame> frame; pictures.size() < kMostPictures && (frame = frames.next());)
    pictures.push_back(concerning(frame->path, ErrorKind::input, frame->decode));
  return pictures;
}

/// Decoded beforehand. The time after the network depends on what they show.
std::vector<Image> choose_pictures(const BenchmarkSettings& settings, const Predictor& predictor,
                                   const PredictOptions& options) {
  const Job job = predictor.plan(options);
  const ReadOptions reading = plan_decoding(job, options).reading;
  std::vector<Image> pictures;
  if (!settings.common.sources.empty()) pictures = first_pictures(settings.common.sources.front(), reading);
  return pictures.empty() ? std::vector{grey_picture(job.recipe)} : pictures;
}

/// A model that has compiled all that these pictures need.
struct Subject {
  Subject(const BenchmarkSettings& settings, Performance performance, const std::stop_token& stop) {
    LoadOptions load = settings.common.load;
    load.performance = performance;
    predictor = Predictor::load(settings.common.model, load);
    PredictOptions options = settings.common.predict;
    options.stop = stop;
    if (performance == Performance::latency) options.batch = 1;
    pictures = choose_pictures(settings, *predictor, options);
    std::vector<Size> sizes(pictures.size());
    std::ranges::transform(pictures, sizes.begin(), &Image::size);
    Predictor::warm_up(sizes, predictor->plan(options));
    work = plan_work(predictor, options);
    for (const Image& picture : pictures) run_one(work, picture);
  }

  std::shared_ptr<const Predictor> predictor;
  std::vector<Image> pictures;
  Work work;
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
    run_one(subject.work, std::move(*picture));
    times.push_back(watch.elapsed());
  }
  std::ranges::sort(times);
  const auto percentile = [&](double share) {
    return times[static_cast<std::size_t>(std::ceil(share * static_cast<double>(times.size()))) - 1];
  };
  return {{"runtime", subject.predictor->runtime()},
          {"latency_median_ms", percentile(0.5)},
          {"latency_p99_ms", percentile(0.99)},
          {"latency_runs", times.size()},
          {"memory_mb", static_cast<double>(peak_memory()) / 1e6}};
}

double measure_throughput(const Subject& subject, double seconds) {
  const Stopwatch watch;
  double count = 0;
  for (Run run(subject.work, for_a_while(subject.pictures, seconds)); const std::optional<Result> result = run.next();
       ++count) {
    if (result->error) throw Error(*result->error);
  }
  return 1000 * count / watch.elapsed();
}

Json measure_accuracy(const BenchmarkSettings& settings, Console& console, const std::stop_token& stop) {
  ValSettings val{settings.common, settings.data, settings.split, /*batch=*/1};
  val.common.predict.conf.reset();
  const Validated outcome = Validation(std::move(val), console, stop).run(nullptr);
  const Report& report = outcome.report;
  const std::map<std::string, double> metrics(report.metrics.begin(), report.metrics.end());
  return {{"metric", report.headline},
          {"accuracy", metrics.at(report.headline)},
          {"metrics", metrics},
          {"skipped", outcome.skipped.size()}};
}

}  // namespace

Json measure_setup(const BenchmarkSettings& settings, Console& console, const std::stop_token& stop) {
  Json row;
  {
    const Subject subject(settings, Performance::latency, stop);
    const Executable& executable = subject.predictor->plan(settings.common.predict).runner->executable();
    if (settings.common.load.quantize == 16 && executable.placement().precision == ElementType::float32)
      fail(ErrorKind::unavailable, "this device has no 16-bit arithmetic");
    row = measure_latency(subject, settings.seconds);
  }
  row["images_per_second"] = measure_throughput(Subject(settings, Performance::throughput, stop), settings.seconds);
  if (!settings.data.empty()) row.update(measure_accuracy(settings, console, stop));
  return row;
}

}  // namespace tercel
