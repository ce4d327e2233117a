#include "publish/publisher.h"

#include <algorithm>

#include "base/error.h"
#include "base/log.h"
#include "base/text.h"
#include "media/files.h"
#include "spec/task.h"

namespace tercel {
namespace {

void check_resumable(const PredictSettings& settings, std::span<const Input> inputs) {
  for (const Input& input : inputs) {
    if (input.is_stream() || is_stream_url(input.name()) || input.image() != nullptr || input.bytes() != nullptr)
      fail(ErrorKind::argument, "skip_done goes by the paths of files, so it takes no live stream, array or bytes");
    if (settings.tracker && (settings.tracker->persist || !is_video_name(input.name())))
      fail(ErrorKind::argument, "skip_done cannot continue tracks, so with track it takes only videos, and no persist");
  }
}

}  // namespace

Publisher::Publisher(const PredictSettings& settings, const Predictors& predictors, Names names,
                     std::span<const Input> inputs, Console& console)
    : settings_(settings),
      predictors_(predictors),
      names_(names),
      console_(console),
      done_(open_outputs(inputs)),
      log_(console, names, std::ranges::count(done_, false), settings.verbose) {
  if (settings_.save.crops && !finds_objects(predictors_.task()))
    warn("save_crop has no effect on the task {}", to_string(predictors_.task()));
}

std::vector<bool> Publisher::open_outputs(std::span<const Input> inputs) {
  if (settings_.skip_done) check_resumable(settings_, inputs);
  const bool writes_jsonl_file = !settings_.jsonl.empty() && settings_.jsonl != "-";
  if (writes_jsonl_file || settings_.save.anything()) {
    for (const Input& input : inputs) protected_.add(input.name());
    for (const std::string& source : settings_.sources) protected_.add(source);
    for (const fs::path& file : {settings_.cfg, settings_.load.data, settings_.load.dictionary, settings_.tracker_file})
      protected_.add(file);
    for (const std::string& model : {settings_.model, settings_.recognizer, settings_.orientation})
      protected_.add_model(model);
  }
  if (writes_jsonl_file) protected_.check(settings_.jsonl);

  std::vector<bool> done(inputs.size());
  if (!settings_.jsonl.empty()) {
    jsonl_.emplace(settings_.jsonl, settings_.job);
    if (jsonl_->is_standard_output()) console_.leave_standard_output();
    if (settings_.skip_done) done = jsonl_->resume(inputs);
    if (writes_jsonl_file) protected_.add(settings_.jsonl);
  }
  if (settings_.save.anything()) {
    RunFolder folder(settings_.folder, predictors_.task(), protected_);
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      if (done[i]) folder.reserve_stem(inputs[i].name(), is_video_name(inputs[i].name()));
    }
    saver_.emplace(std::move(folder), names_, settings_.save);
  }
  if (jsonl_ && !settings_.skip_done) jsonl_->start_anew();  // Last, so that a run that cannot start empties nothing.
  return done;
}

void Publisher::publish(const Rendered& rendered) {
  const Result& result = rendered.result;
  if (saver_) saver_->save(rendered);
  if (jsonl_) jsonl_->write(json_line(result, names_));
  log_.add(result);
  if (!rendered.shown.empty()) show(rendered);
}

void Publisher::show(const Rendered& rendered) {
  constexpr std::chrono::milliseconds kForPicture{300};
  const Result& result = rendered.result;
  if (!display_) display_ = open_display();
  Display* display = display_->get();
  if (display == nullptr) return;
  display->show(result.frame && result.frame->arrival ? result.input : 0, result.path, rendered.shown);
  is_dismissed_ = is_dismissed_ || display->wants_to_quit(result.frame ? std::chrono::milliseconds() : kForPicture);
}

void Publisher::close() {
  console_.end_progress();
  if (saver_) saver_->finish_videos();
}

void Publisher::finish(double seconds) {
  if (jsonl_ && !is_dismissed_ && !settings_.predict.stop.stop_requested()) jsonl_->mark_end();
  jsonl_.reset();  // Another run may now have the file.
  if (const std::size_t skipped = std::ranges::count(done_, true); skipped > 0 && settings_.verbose)
    console_.line(fmt::format("Skipped {} that {} already holds", plural(skipped, "input"), settings_.jsonl));
  log_.print_speed(seconds, settings_.predict.batch, predictors_.first().info().recipe.channels());
  if (saver_ && log_.done() > 0) {
    console_.line(fmt::format("Results saved to {}", saver_->folder().path().string()));
    if (settings_.save.labels) {
      console_.line(fmt::format("{} saved to {}", plural(saver_->label_files(), "label"),
                                saver_->folder().labels_folder().string()));
    }
  }
  log_.print_losses();
}

}  // namespace tercel
