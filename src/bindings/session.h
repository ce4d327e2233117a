#pragma once

#include <mutex>

#include "modes/modes.h"

namespace tercel::python {

/// A Model as Python's `YOLO` holds it from call to call, by the rules of Ultralytics' API. The keys for loading and
/// `tracker` stay in force until they are given again, and a change compiles the model anew and drops its trackers.
/// Calls share a run folder. It needs no GIL, and is safe to share between threads.
class Session {
 public:
  /// A model with the keys that it is under.
  struct Loaded {
    Arguments kept;
    Model model;
  };

  /// Opens the model, and compiles nothing. All keys here are as `checked_arguments` gives them.
  Session(const Arguments& keys, Console& console);

  Loaded current() const;
  /// What these keys would make of the current one. Only `keep` puts it in force, so a failure changes nothing.
  Loaded after(const Arguments& keys, Console& console) const;
  void keep(const Loaded& loaded);

  /// The keys of a call in this mode, over those in force that the mode shares.
  static Arguments over_kept(Arguments keys, const Arguments& kept, Mode mode);

  /// The trackers of the call before, if the options say `persist`, and otherwise new ones.
  std::shared_ptr<Trackers> trackers_for(const TrackerOptions& options);
  void forget_tracks();

  /// Opens a call's sinks, in the run folder of the calls before it unless its keys name another. The result's `folder`
  /// is where it saves, or would.
  Prediction start(Call call, Settings settings, std::vector<Input> inputs, Console& console);

 private:
  mutable std::mutex mutex_;
  Loaded loaded_;
  std::shared_ptr<Trackers> trackers_;

  std::mutex starting_;  // Guards the rest.
  FolderOptions folder_keys_;
  fs::path folder_;
  bool has_made_folder_ = false;
  EarlierCalls earlier_;
};

}  // namespace tercel::python
