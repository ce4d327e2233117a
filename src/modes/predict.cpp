#include "modes/predict.h"

#include <fmt/format.h>

#include <algorithm>
#include <exception>

#include "base/cores.h"
#include "base/error.h"
#include "base/log.h"
#include "base/ordered_workers.h"
#include "base/text.h"
#include "media/files.h"
#include "spec/task.h"

namespace tercel {
namespace {

std::vector<Input> find_all_inputs(const std::vector<std::string>& sources) {
  std::vector<Input> inputs;
  for (const std::string& source : sources) std::ranges::move(find_inputs(source), std::back_inserter(inputs));
  return inputs;
}

bool is_live(const Result& result) { return result.frame && result.frame->arrival; }

std::unique_ptr<Display> open_display() {
  try {
    return load_module<DisplayModule>(kDisplayModule).open();
  } catch (const Error& error) {
    warn("show=True has no effect: {}", error.what());
    return nullptr;
  }
}

Predictors load_models(const PredictSettings& settings, const std::vector<Input>& inputs, Console& console,
                       std::stop_token stop) {
  const bool one_at_a_time =
      inputs.size() == 1 && !is_video_name(inputs.front().name()) && !settings.predict.stream_buffer;
  LoadOptions options = settings.load;
  options.performance = settings.performance.value_or(one_at_a_time ? Performance::latency : Performance::throughput);
  options.on_download = [&](const DownloadProgress& progress) { console.download(progress); };
  options.stop = std::move(stop);
  return {settings, options};
}

PredictOptions call_options(const PredictSettings& settings, std::stop_token stop) {
  PredictOptions options = settings.predict;
  options.keep_image = settings.save.needs_pixels();
  options.stop = std::move(stop);
  return options;
}

}  // namespace

PredictMode::PredictMode(PredictSettings settings, Console& console, std::stop_token stop)
    : settings_(std::move(settings)),
      console_(console),
      inputs_(find_all_inputs(settings_.sources)),
      predictors_(load_models(settings_, inputs_, console, stop)),
      results_(predictors_.run(inputs_, call_options(settings_, std::move(stop)), settings_.tracker)),
      log_(console, predictors_.first().names(), inputs_.size(), settings_.verbose) {
  console.end_progress();
  if (settings_.save.crops && !finds_objects(predictors_.task()))
    warn("save_crop has no effect on the task {}", to_string(predictors_.task()));
  open_outputs();
  if (settings_.save.shown) display_ = open_display();
}

void PredictMode::open_outputs() {
  const bool writes_jsonl_file = !settings_.jsonl.empty() && settings_.jsonl != "-";
  if (writes_jsonl_file || settings_.save.anything()) {
    for (const Input& input : inputs_) protected_.add(input.name());
    for (const std::string& source : settings_.sources) protected_.add(source);
    for (const fs::path& file : {settings_.cfg, settings_.load.data, settings_.load.dictionary, settings_.tracker_file})
      protected_.add(file);
    for (const std::string& model : {settings_.model, settings_.recognizer, settings_.orientation})
      protected_.add_model(model);
  }
  if (writes_jsonl_file) protected_.check(settings_.jsonl);
  if (settings_.save.anything()) {
    saver_.emplace(RunFolder(settings_.folder, predictors_.task(), protected_), predictors_.first().names(),
                   settings_.save);
  }

  if (writes_jsonl_file) {
    jsonl_.emplace(concerning(settings_.jsonl, ErrorKind::output, [&] {
      std::error_code reported_next;
      fs::create_directories(fs::absolute(settings_.jsonl).parent_path(), reported_next);
      return File::create(settings_.jsonl);
    }));
    protected_.add(settings_.jsonl);
  } else if (settings_.jsonl == "-") {
    jsonl_.emplace(File::standard_output());
  }
  if (jsonl_ && jsonl_->identity() == File::standard_output().identity()) console_.leave_standard_output();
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
  console_.end_progress();
  if (saver_) saver_->finish_videos();
  if (failure) std::rethrow_exception(failure);
  log_.print_speed(watch.elapsed() / 1000, settings_.predict.batch, predictors_.first().channels());
  if (saver_ && log_.done() > 0) {
    console_.line(fmt::format("Results saved to {}", saver_->folder().path().string()));
    if (settings_.save.labels) {
      console_.line(fmt::format("{} saved to {}", plural(saver_->label_files(), "label"),
                                saver_->folder().labels_folder().string()));
    }
  }
  log_.print_losses();
  return log_.failed_inputs();
}

void PredictMode::work() {
  // Drawing and encoding a picture take a fraction of the time that predicting it does.
  const std::size_t threads = (available_cores() + 3) / 4;
  OrderedWorkers<Rendered> renderers(threads, threads + 1);
  console_.progress(0, 0);
  for (Result& result : results_) {
    // A stream's next result may be long in coming, and this one must not wait for it.
    const bool is_urgent = is_live(result) || result.error;
    auto job = [this, result = std::move(result)]() mutable {
      return render(std::move(result), predictors_.first().names(), settings_.save);
    };
    if (!settings_.save.needs_pixels()) {
      publish(job());
      continue;
    }
    renderers.submit(std::move(job));
    while (renderers.full() || renderers.ready() || (is_urgent && !renderers.empty())) publish(renderers.take());
    if (is_dismissed_) break;
  }
  while (!renderers.empty()) publish(renderers.take());
}

void PredictMode::publish(const Rendered& rendered) {
  const Result& result = rendered.result;
  if (saver_) saver_->save(rendered);
  if (jsonl_) {
    concerning(settings_.jsonl == "-" ? "standard output" : settings_.jsonl, ErrorKind::output,
               [&] { jsonl_->write(json_line(result, predictors_.first().names())); });
  }
  log_.add(result);
  if (display_ && !rendered.shown.empty()) show(rendered);
}

void PredictMode::show(const Rendered& rendered) {
  constexpr std::chrono::milliseconds kForPicture{300};
  const Result& result = rendered.result;
  display_->show(is_live(result) ? result.input : 0, result.path, rendered.shown);
  is_dismissed_ = is_dismissed_ || display_->wants_to_quit(result.frame ? std::chrono::milliseconds() : kForPicture);
}

}  // namespace tercel
