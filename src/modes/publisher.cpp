#include "modes/publisher.h"

#include "base/error.h"
#include "base/log.h"
#include "base/text.h"
#include "spec/task.h"

namespace tercel {

std::unique_ptr<Display> open_display() {
  try {
    return load_module<DisplayModule>(kDisplayModule).open();
  } catch (const Error& error) {
    warn("show=True has no effect: {}", error.what());
    return nullptr;
  }
}

Publisher::Publisher(const PredictSettings& settings, const Predictors& predictors, std::span<const Input> inputs,
                     Console& console)
    : settings_(settings),
      predictors_(predictors),
      console_(console),
      log_(console, predictors.names(), inputs.size(), settings.verbose) {
  if (settings_.save.crops && !finds_objects(predictors_.task()))
    warn("save_crop has no effect on the task {}", to_string(predictors_.task()));
  open_outputs(inputs);
}

void Publisher::open_outputs(std::span<const Input> inputs) {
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
  if (settings_.save.anything()) {
    saver_.emplace(RunFolder(settings_.folder, predictors_.task(), protected_), predictors_.names(), settings_.save);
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

void Publisher::publish(const Rendered& rendered) {
  const Result& result = rendered.result;
  if (saver_) saver_->save(rendered);
  if (jsonl_) {
    concerning(settings_.jsonl == "-" ? "standard output" : settings_.jsonl, ErrorKind::output,
               [&] { jsonl_->write(json_line(result, predictors_.names())); });
  }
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

void Publisher::print_totals(double seconds) const {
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
