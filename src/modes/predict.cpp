#include "modes/predict.h"

#include <fmt/format.h>

#include <algorithm>
#include <exception>

#include "base/cores.h"
#include "base/error.h"
#include "base/log.h"
#include "base/ordered_workers.h"
#include "base/tensor.h"
#include "fetch/url.h"
#include "media/files.h"
#include "spec/task.h"
#include "tercel/version.h"

namespace tercel {
namespace {

std::vector<std::string> find_all_files(const std::vector<std::string>& sources) {
  std::vector<std::string> files;
  for (const std::string& source : sources) std::ranges::move(find_files(source), std::back_inserter(files));
  return files;
}

Predictors load_models(const PredictSettings& settings, const std::vector<std::string>& files, Console& console,
                       std::stop_token stop) {
  const bool one_picture = files.size() == 1 && !is_video_name(files.front());
  LoadOptions options = settings.load;
  options.performance = settings.performance.value_or(one_picture ? Performance::latency : Performance::throughput);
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

std::string plural(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace

PredictMode::PredictMode(PredictSettings settings, Console& console, std::stop_token stop)
    : settings_(std::move(settings)),
      console_(console),
      files_(find_all_files(settings_.sources)),
      predictors_(load_models(settings_, files_, console, stop)),
      results_(predictors_.predict(files_, call_options(settings_, std::move(stop)))) {
  console.end_progress();
  if (settings_.save.crops && !finds_objects(predictors_.task()))
    warn("save_crop has no effect on the task {}", to_string(predictors_.task()));
  open_outputs();
}

void PredictMode::open_outputs() {
  const bool writes_jsonl_file = !settings_.jsonl.empty() && settings_.jsonl != "-";
  if (writes_jsonl_file || settings_.save.anything()) {
    for (const std::string& file : files_) protected_.add(file);
    for (const std::string& source : settings_.sources) protected_.add(source);
    for (const fs::path& file : {settings_.cfg, settings_.load.data, settings_.load.dictionary}) protected_.add(file);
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
    console_.line(fmt::format("Tercel {}: {} ({}) with {}", version(),
                              public_name(settings_.model.empty() ? settings_.recognizer : settings_.model),
                              to_string(predictors_.task()), predictors_.first().runtime()));
    console_.line("");
  }
  const Stopwatch watch;
  std::exception_ptr failure;
  try {
    work();
  } catch (const std::exception&) {
    failure = std::current_exception();
  }
  console_.end_progress();
  if (saver_) saver_->finish_video();
  if (failure) std::rethrow_exception(failure);
  print_totals(watch.elapsed() / 1000);
  return failed_;
}

void PredictMode::work() {
  // Drawing and encoding a picture take a fraction of the time that predicting it does.
  const std::size_t threads = (available_cores() + 3) / 4;
  OrderedWorkers<Rendered> renderers(threads, threads + 1);
  console_.progress(0, 0);
  for (Result& result : results_) {
    auto job = [this, result = std::move(result)]() mutable {
      return render(std::move(result), predictors_.first().names(), settings_.save);
    };
    if (!settings_.save.needs_pixels()) {
      publish(job());
      continue;
    }
    renderers.submit(std::move(job));
    while (renderers.full() || renderers.ready()) publish(renderers.take());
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
  if (result.error) {
    ++failed_;
    console_.error(result.error->what());
    return;
  }

  ++done_;
  total_.preprocess += result.speed.preprocess;
  total_.inference += result.speed.inference;
  total_.postprocess += result.speed.postprocess;
  last_geometry_ = result.geometry;
  if (settings_.verbose) print_line(result);

  double part = 1;  // Of this input.
  if (result.frame) {
    part = static_cast<double>(result.frame->number) /
           static_cast<double>(std::max(result.frame->count, result.frame->number));
  }
  console_.progress((static_cast<double>(result.input) + part) / static_cast<double>(files_.size()), done_);
}

void PredictMode::print_line(const Result& result) {
  const std::string place = fmt::format("{}/{}", result.input + 1, files_.size());
  const std::string prefix =
      result.frame ? fmt::format("video {} (frame {}/{})", place, result.frame->number, result.frame->count)
                   : "image " + place;
  console_.line(fmt::format("{} {}: {}x{} {}, {:.1f}ms", prefix, result.path, result.geometry.size().height,
                            result.geometry.size().width, summary(result, predictors_.first().names()),
                            result.speed.inference));
}

void PredictMode::print_totals(double seconds) {
  if (settings_.verbose && done_ > 0) {
    const auto count = static_cast<double>(done_);
    const Shape shape{std::min<std::int64_t>(settings_.predict.batch, static_cast<std::int64_t>(done_)),
                      predictors_.first().channels(), last_geometry_.size().height, last_geometry_.size().width};
    console_.line(fmt::format(
        "Speed: {:.1f}ms preprocess, {:.1f}ms inference, {:.1f}ms postprocess per image at shape ({})",
        total_.preprocess / count, total_.inference / count, total_.postprocess / count, fmt::join(shape, ", ")));
    if (done_ > 1) {
      console_.line(fmt::format("Overall: {} images in {:.2f}s, {:.1f}ms per image, with the stages overlapped", done_,
                                seconds, 1000 * seconds / count));
    }
  }
  if (saver_ && done_ > 0) {
    console_.line(fmt::format("Results saved to {}", saver_->folder().path().string()));
    if (settings_.save.labels) {
      console_.line(fmt::format("{} saved to {}", plural(saver_->label_files(), "label"),
                                saver_->folder().labels_folder().string()));
    }
  }
  if (failed_ > 0 && files_.size() > 1) console_.error(fmt::format("{} of {} inputs failed", failed_, files_.size()));
}

}  // namespace tercel
