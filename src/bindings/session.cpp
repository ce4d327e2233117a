#include "bindings/session.h"

#include "keys/table.h"
#include "load/model_parts.h"
#include "sinks/run_folder.h"

namespace tercel::python {
namespace {

Arguments updated(Arguments kept, const Arguments& keys) {
  for (const auto& [name, value] : keys) {
    if (!key_has(name, Key::loads) && name != "tracker") continue;
    if (value.is_none()) {
      if (key_has(name, Key::unsets)) kept.erase(name);
      continue;
    }
    // A path must still name its file once the working folder has changed.
    const std::string text = value.spelling();
    const bool is_file = key_has(name, Key::names_file) && FileIdentity::of(text);
    kept.insert_or_assign(name, Value::scalar(is_file ? fs::absolute(text).string() : text));
  }
  return kept;
}

bool agree(const Arguments& a, const Arguments& b) {
  return std::ranges::equal(
      a, b, [](const auto& x, const auto& y) { return x.first == y.first && x.second.text() == y.second.text(); });
}

Arguments without(Arguments keys, const std::string& name) {
  keys.erase(name);
  return keys;
}

Settings load_settings(const Arguments& kept, Console& console) {
  return read_settings(without(kept, "tracker"), Mode::predict, console, Caller::loader);
}

/// Works out the digests now, since the files may change before a job or a pickle needs them.
Model pinned(Model model) {
  for (const Stage* stage : parts_of(model).stages()) stage->source()->fingerprint();
  return model;
}

Session::Loaded open(const Arguments& kept, Console& console) {
  const Settings settings = load_settings(kept, console);
  return {kept, pinned(Model::open(settings.model, settings.load))};
}

}  // namespace

Session::Session(const Arguments& keys, Console& console) : loaded_(open(updated({}, keys), console)) {}

Session::Loaded Session::current() const {
  const std::scoped_lock lock(mutex_);
  return loaded_;
}

Session::Loaded Session::after(const Arguments& keys, Console& console) const {
  const Loaded now = current();
  const Arguments kept = updated(now.kept, without(keys, "model"));  // A `cfg` file names the model that was trained.
  if (agree(without(kept, "tracker"), without(now.kept, "tracker"))) return {kept, now.model};
  return {kept, pinned(now.model.with(load_settings(kept, console).load))};
}

void Session::keep(const Loaded& loaded) {
  const std::scoped_lock lock(mutex_);
  if (agree(loaded.kept, loaded_.kept)) return;
  loaded_ = loaded;
  trackers_ = nullptr;
}

Arguments Session::over_kept(Arguments keys, const Arguments& kept, Mode mode) {
  keys.erase("model");
  std::erase_if(keys, [](const auto& given) { return given.second.is_none() && !key_has(given.first, Key::unsets); });
  const bool is_call = mode == Mode::predict || mode == Mode::track;  // Its keys are in `kept` already, as paths.
  for (const auto& [name, value] : kept) {
    const Key* key = find_key(name, mode);
    if (key != nullptr && is_call) keys.insert_or_assign(name, value);
    if (key != nullptr && key->has(Key::loads)) keys.emplace(name, value);
  }
  return keys;
}

std::shared_ptr<Trackers> Session::trackers_for(const TrackerOptions& options) {
  const std::scoped_lock lock(mutex_);
  if (!trackers_ || !options.persist) trackers_ = std::make_shared<Trackers>(options);
  return trackers_;
}

void Session::forget_tracks() {
  const std::scoped_lock lock(mutex_);
  trackers_ = nullptr;
}

Prediction Session::start(Call call, Settings settings, std::vector<Input> inputs, Console& console) {
  const std::scoped_lock lock(starting_);
  FolderOptions& wanted = settings.outputs.folder;
  if (folder_.empty() || wanted != folder_keys_) {
    folder_keys_ = wanted;
    folder_ = next_run_folder(wanted, call.model.task());
    has_made_folder_ = false;
  }
  if (has_made_folder_) wanted.save_dir = folder_;
  Prediction prediction = start_prediction(std::move(call), settings, std::move(inputs), console, &earlier_);
  if (!prediction.folder.empty()) {
    folder_ = prediction.folder;
    has_made_folder_ = true;
  }
  prediction.folder = folder_;
  return prediction;
}

}  // namespace tercel::python
