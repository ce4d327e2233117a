#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "keys/arguments.h"
#include "modes/call.h"
#include "modes/held_models.h"

namespace tercel {

/// A model as a program holds it from call to call, by the rules of Ultralytics' Python API. The `kept_keys` stay in
/// force until they are given again, and a change loads the model anew and drops its trackers. Calls share a run
/// folder. It is safe to share between threads.
class Session {
 public:
  struct Facts {
    Task task = Task::detect;
    std::vector<std::string> names;
    std::size_t layers = 0;  ///< Before the head. 0 unless it is a checkpoint.

    bool operator==(const Facts&) const = default;
  };

  struct Started {
    std::unique_ptr<Call> call;
    fs::path folder;  ///< That it saves into, or would.
  };

  /// Those of `kLoadKeys`, and `tracker`, separated by spaces.
  static std::string kept_keys();

  /// Opens the model, and compiles it only when that is needed. All keys here are as `checked_arguments` gives them.
  Session(const Arguments& keys, Console& console, const std::stop_token& stop);

  Facts facts(Console& console, const std::stop_token& stop);
  /// Puts these keys in force, and throws if they name a device that cannot run the model.
  void load(const Arguments& keys, Console& console, const std::stop_token& stop);
  /// `renamed` holds unless the keys change the `facts`.
  Started start(bool tracks, Arguments keys, Pictures pictures, Renamed renamed, Console& console,
                const std::stop_token& stop);
  /// The next call starts new ones, even with `persist`.
  void forget_tracks();

  /// `keys`, over those in force that `wanted` lists, separated by spaces.
  Arguments over_kept(Arguments keys, std::string_view wanted) const;
  bool has_compiled() const;
  /// Gives the models as they were when this opened them, for the other modes.
  Locator locator() const { return models_->locator(); }
  /// The same, with new names for some of the model's classes.
  Locator locator(const Renamed& renamed, Console& console, const std::stop_token& stop);
  /// Of the model's files, as they were then.
  std::string fingerprint() const;

 private:
  using Kept = std::map<std::string, std::string, std::less<>>;
  struct Loaded;

  Kept kept_after(const Arguments& keys) const;
  std::shared_ptr<Loaded> open(Kept keys, Console& console, const std::stop_token& stop) const;

  std::unique_ptr<HeldModels> models_ = std::make_unique<HeldModels>();
  mutable std::mutex mutex_;
  std::shared_ptr<Loaded> loaded_;  // A change of keys that fails leaves it as it is.
  FolderSettings folder_keys_;
  fs::path folder_;
  bool has_made_folder_ = false;
  std::shared_ptr<EarlierCalls> earlier_ = std::make_shared<EarlierCalls>();
};

}  // namespace tercel
