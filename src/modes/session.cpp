#include "modes/session.h"

#include <utility>

#include "backends/registry.h"
#include "base/error.h"
#include "base/text.h"
#include "fetch/url.h"
#include "keys/keys.h"

namespace tercel {
namespace {

/// So that it still names the file once the working folder has changed.
std::string anchored(const std::string& key, const std::string& value) {
  return is_one_of(key, kFileKeys) && FileIdentity::of(value) ? fs::absolute(value).string() : value;
}

/// Whether none is a choice, and does not leave the key as it is.
bool takes_none(std::string_view key) { return is_one_of(key, "nms quantize"); }

}  // namespace

struct Session::Loaded {
  Kept keys;
  PredictSettings settings;
  Locator locate;
  std::shared_ptr<const LocatedModel> model;  // Null for a recogniser alone.
  std::map<Performance, std::shared_ptr<const Predictors>> compiled;
  std::shared_ptr<Trackers> trackers;

  std::shared_ptr<const Predictors> predictors(Performance performance, Console& console, const std::stop_token& stop) {
    if (const auto found = compiled.find(performance); found != compiled.end()) return found->second;
    LoadOptions options = console.watching(settings.load, stop);
    options.performance = performance;
    auto made = std::make_shared<Predictors>(settings, options, locate);
    return compiled[performance] = std::move(made);
  }

  std::shared_ptr<const Predictors> any_predictors(Console& console, const std::stop_token& stop) {
    return compiled.empty() ? predictors(settings.performance.value_or(Performance::latency), console, stop)
                            : compiled.begin()->second;
  }

  Facts facts(Console& console, const std::stop_token& stop) {
    if (model) {
      const Metadata& stated = model->file.metadata;
      if (stated.task && stated.task != Task::ocr && settings.load.task.value_or(*stated.task) == stated.task &&
          !stated.names.empty())
        return {*stated.task, stated.names, model->file.layers.size()};
    }
    const std::shared_ptr<const Predictors> any = any_predictors(console, stop);
    return {any->task(), any->first().info().names, any->first().info().layers.size()};
  }
};

std::string Session::kept_keys() { return std::string(kLoadKeys) + " tracker"; }

Session::Session(const Arguments& keys, Console& console, const std::stop_token& stop) {
  loaded_ = open(kept_after(keys), console, stop);  // Not as an initialiser, since both read it.
}

Session::Kept Session::kept_after(const Arguments& keys) const {
  Kept kept = loaded_ ? loaded_->keys : Kept();
  for (const auto& [key, value] : keys) {
    if (!is_one_of(key, kept_keys())) continue;
    if (loaded_ && key == "model") continue;  // From a `cfg` file, which names the model that was trained.
    if (!value.is_none()) {
      kept[key] = anchored(
          key, concerning(key, ErrorKind::argument, [&] { return key == "recipe" ? value.spelling() : value.text(); }));
    } else if (takes_none(key)) {
      kept.erase(key);
    }
  }
  return kept;
}

std::shared_ptr<Session::Loaded> Session::open(Kept keys, Console& console, const std::stop_token& stop) const {
  if (loaded_ && keys == loaded_->keys) return loaded_;
  const auto is_tracker = [](const auto& entry) { return entry.first == "tracker"; };
  const auto without_tracker = [&](Kept all) {
    std::erase_if(all, is_tracker);
    return all;
  };
  if (loaded_ && without_tracker(keys) == without_tracker(loaded_->keys))
    return std::make_shared<Loaded>(
        Loaded{std::move(keys), loaded_->settings, loaded_->locate, loaded_->model, loaded_->compiled});

  Arguments arguments;
  for (const auto& [key, value] : without_tracker(keys)) arguments.emplace(key, Value::scalar(value));
  auto loaded = std::make_shared<Loaded>(
      Loaded{std::move(keys), read_predict_settings(arguments, Caller::program), models_->locator()});
  const PredictSettings& settings = loaded->settings;
  const auto hold = [&](const std::string& location, const LoadOptions& options) {
    return concerning(public_name(location), ErrorKind::model,
                      [&] { return models_->locate(location, console.watching(options, stop)); });
  };
  if (!settings.model.empty()) loaded->model = std::make_shared<LocatedModel>(hold(settings.model, settings.load));
  for (const std::string& stage : {settings.recognizer, settings.orientation}) {
    if (!stage.empty()) hold(stage, {.task = Task::ocr});
  }
  return loaded;
}

Session::Facts Session::facts(Console& console, const std::stop_token& stop) {
  const std::scoped_lock lock(mutex_);
  return loaded_->facts(console, stop);
}

void Session::load(const Arguments& keys, Console& console, const std::stop_token& stop) {
  const std::scoped_lock lock(mutex_);
  const std::shared_ptr<Loaded> loaded = open(kept_after(keys), console, stop);
  // Only compiling shows that another device takes the model. On the CPU that can wait, and so no thread starts.
  if (!is_one_of(parse_device(loaded->settings.load.device), " cpu")) loaded->any_predictors(console, stop);
  loaded_ = loaded;
}

Session::Started Session::start(bool tracks, Arguments keys, Pictures pictures, Renamed renamed, Console& console,
                                const std::stop_token& stop) {
  const std::scoped_lock lock(mutex_);
  const std::shared_ptr<Loaded> loaded = open(kept_after(keys), console, stop);
  keys.erase("model");
  for (const auto& [key, value] : loaded->keys) {
    if (tracks || key != "tracker") keys.insert_or_assign(key, Value::scalar(value));
  }
  auto call = std::make_unique<Call>((tracks ? read_track_settings : read_predict_settings)(keys, Caller::program),
                                     std::move(pictures), console, stop);
  const std::shared_ptr<const Predictors> predictors = loaded->predictors(call->performance(), console, stop);
  if (!renamed.empty() && loaded != loaded_ && loaded->facts(console, stop) != loaded_->facts(console, stop))
    renamed.clear();
  loaded_ = loaded;

  const PredictSettings& settings = call->settings();
  if (tracks && (!loaded->trackers || !settings.tracker->persist))
    loaded->trackers = std::make_shared<Trackers>(*settings.tracker);
  if (folder_.empty() || settings.folder != folder_keys_) {
    folder_keys_ = settings.folder;
    folder_ = next_run_folder(folder_keys_, predictors->task());
    has_made_folder_ = false;
  }
  call->start(predictors, tracks ? loaded->trackers : nullptr, renamed, has_made_folder_ ? folder_ : fs::path(),
              earlier_);
  if (!call->folder().empty()) {
    folder_ = call->folder();
    has_made_folder_ = true;
  }
  return {std::move(call), folder_};
}

void Session::forget_tracks() {
  const std::scoped_lock lock(mutex_);
  loaded_->trackers = nullptr;
}

Arguments Session::over_kept(Arguments keys, std::string_view wanted) const {
  const std::scoped_lock lock(mutex_);
  keys.erase("model");
  std::erase_if(keys, [](const auto& given) { return given.second.is_none() && !takes_none(given.first); });
  for (const auto& [key, value] : loaded_->keys) {
    if (is_one_of(key, wanted)) keys.emplace(key, Value::scalar(value));
  }
  return keys;
}

Locator Session::locator(const Renamed& renamed, Console& console, const std::stop_token& stop) {
  if (renamed.empty()) return locator();
  std::vector<std::string> names = facts(console, stop).names;
  for (const auto& [label, name] : renamed) names.at(label) = name;
  return [locate = locator(), names = std::move(names)](const fs::path& location, const LoadOptions& options) {
    LocatedModel model = locate(location, options);
    model.file.metadata.names = names;
    return model;
  };
}

std::string Session::fingerprint() const {
  const std::scoped_lock lock(mutex_);
  return loaded_->model ? loaded_->model->fingerprint : "";
}

bool Session::has_compiled() const {
  const std::unique_lock lock(mutex_, std::try_to_lock);
  return lock && !loaded_->compiled.empty();
}

}  // namespace tercel
