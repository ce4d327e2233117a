#include "modes/predict.h"

#include <algorithm>
#include <exception>

#include "base/cores.h"
#include "base/ordered_workers.h"
#include "media/files.h"

namespace tercel {
namespace {

PredictSettings with_stop(PredictSettings settings, std::stop_token stop) {
  settings.predict.stop = std::move(stop);
  return settings;
}

std::vector<Input> find_all_inputs(const std::vector<std::string>& sources) {
  std::vector<Input> inputs;
  for (std::size_t i = 0; i < sources.size(); ++i)
    std::ranges::move(find_inputs(sources[i], i + 1), std::back_inserter(inputs));
  return inputs;
}

Predictors load_models(const PredictSettings& settings, const std::vector<Input>& inputs, Console& console) {
  const bool one_at_a_time =
      inputs.size() == 1 && !is_video_name(inputs.front().name()) && !settings.predict.stream_buffer;
  LoadOptions options = console.watching(settings.load, settings.predict.stop);
  options.performance = settings.performance.value_or(one_at_a_time ? Performance::latency : Performance::throughput);
  return {settings, options};
}

Work plan(const PredictSettings& settings, const Predictors& predictors) {
  PredictOptions options = settings.predict;
  options.keep_image = settings.save.needs_pixels();
  return predictors.plan(options, settings.tracker);
}

}  // namespace

PredictMode::PredictMode(PredictSettings settings, Console& console, std::stop_token stop)
    : settings_(with_stop(std::move(settings), std::move(stop))),
      console_(console),
      inputs_(find_all_inputs(settings_.sources)),
      predictors_(load_models(settings_, inputs_, console)),
      work_(plan(settings_, predictors_)),
      publisher_(settings_, predictors_, inputs_, console),
      run_(std::move(work_), publisher_.pending(std::move(inputs_))) {
  console.end_progress();
}

std::size_t PredictMode::run() {
  if (settings_.verbose) {
    print_banner(console_, settings_.model.empty() ? settings_.recognizer : settings_.model, predictors_.task(),
                 predictors_.first().runtime());
  }
  const Stopwatch watch;
  std::exception_ptr failure;
  try {
    work();
  } catch (const std::exception&) {
    failure = std::current_exception();
  }
  publisher_.close();
  if (failure) std::rethrow_exception(failure);
  publisher_.finish(watch.elapsed() / 1000);
  return publisher_.failed_inputs();
}

void PredictMode::work() {
  // Drawing and encoding a picture take a fraction of the time that predicting it does.
  const std::size_t threads = (available_cores() + 3) / 4;
  OrderedWorkers<Rendered> renderers(threads, threads + 1);
  console_.progress(0, 0);
  while (std::optional<Result> next = run_.next()) {
    Result& result = *next;
    // A stream's next result may be long in coming, and this one must not wait for it.
    const bool is_urgent = (result.frame && result.frame->arrival) || result.error;
    auto job = [this, result = std::move(result)]() mutable {
      return render(std::move(result), predictors_.names(), settings_.save);
    };
    if (!settings_.save.needs_pixels()) {
      publisher_.publish(job());
      continue;
    }
    renderers.submit(std::move(job));
    while (renderers.full() || renderers.ready() || (is_urgent && !renderers.empty()))
      publisher_.publish(renderers.take());
    if (publisher_.is_dismissed()) break;
  }
  while (!renderers.empty()) publisher_.publish(renderers.take());
}

}  // namespace tercel
