#include "publish/publisher.h"

#include <algorithm>

#include "base/error.h"
#include "base/log.h"
#include "base/text.h"
#include "fetch/url.h"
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

/// The names that earlier runs saved under. A line names its stem only if that is not the input's own, so those go
/// first.
void reserve_stems(std::span<const EarlierInput> earlier, RunFolder& folder) {
  for (const EarlierInput& input : earlier) {
    if (!input.saved_as.empty()) folder.take_stem(input.saved_as, input.last_frame > 0);
  }
  for (const EarlierInput& input : earlier) {
    if (input.saved_as.empty() && input.has_results) folder.reserve_stem(input.name.path, input.last_frame > 0);
  }
}

}  // namespace

Publisher::Publisher(const PredictSettings& settings, const Predictors& predictors, std::span<const Input> inputs,
                     Console& console, EarlierCalls* earlier)
    : settings_(settings),
      predictors_(predictors),
      console_(console),
      earlier_(earlier),
      done_(open_outputs(inputs)),
      log_(console, std::ranges::count(done_, false), settings.verbose) {
  if (jsonl_) note_hidden_names(inputs);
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

  JsonlFile::Resumed resumed{std::vector<bool>(inputs.size())};
  if (!settings_.jsonl.empty()) {
    jsonl_.emplace(settings_.jsonl, settings_.job, predictors_.fingerprints());
    if (jsonl_->is_standard_output()) console_.leave_standard_output();
    if (settings_.skip_done)
      resumed = jsonl_->resume(inputs, is_paddle(predictors_.first().info().recipe.resampling.library));
    if (writes_jsonl_file) protected_.add(settings_.jsonl);
  }
  if (settings_.save.anything()) {
    RunFolder folder(settings_.folder, predictors_.task(), protected_, earlier_);
    reserve_stems(resumed.kept, folder);
    saver_.emplace(std::move(folder), settings_.save, settings_.tracker && settings_.tracker->persist, earlier_);
  }
  if (jsonl_) start_jsonl();  // Last, so that a run that cannot start empties nothing.
  return std::move(resumed.done);
}

void Publisher::start_jsonl() {
  const bool is_first = earlier_ == nullptr || earlier_->is_first_to_write(fs::weakly_canonical(settings_.jsonl));
  if (settings_.skip_done) return;
  is_first ? jsonl_.value().start_anew() : jsonl_.value().append();
}

void Publisher::note_hidden_names(std::span<const Input> inputs) {
  for (std::size_t i = 0, pending = 0; i < inputs.size(); ++i) {
    if (done_[i]) continue;
    const Input& input = inputs[i];
    LineNotes notes;
    if (std::optional<LineName> name = jsonl_.value().name_of(input); name && !name->id.empty())
      notes = {std::move(name->path), std::move(name->id)};
    if (is_url(input.name()) && public_name(input.name()) != input.name()) notes.entry = input.entry();
    if (!notes.id.empty() || notes.entry > 0) notes_.emplace(pending, std::move(notes));
    ++pending;
  }
}

void Publisher::publish(const Rendered& rendered) {
  const Result& result = rendered.result;
  const auto found = notes_.find(result.input);
  LineNotes notes = found == notes_.end() ? LineNotes() : found->second;
  if (saver_) notes.saved_as = saver_->save(rendered);
  if (jsonl_) jsonl_->write(json_line(result, rendered.names, notes));
  log_.add(result, rendered.names);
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
