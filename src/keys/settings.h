#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "keys/job_keys.h"
#include "output/draw.h"
#include "tercel/options.h"
#include "tercel/tracker.h"

namespace tercel {

struct FolderSettings {
  std::filesystem::path project;
  std::filesystem::path name = "predict";
  std::filesystem::path save_dir;  ///< Overrides the rest.
  bool exist_ok = false;

  friend bool operator==(const FolderSettings&, const FolderSettings&) = default;
};

struct SaveSettings {
  bool drawn = true;  ///< Pictures and videos with the results drawn on them.
  bool frames = false;
  bool labels = false;
  bool label_confidences = false;
  bool crops = false;
  bool features = false;
  bool mot = false;
  bool shown = false;  ///< In a window, and not saved.
  DrawOptions drawing;

  bool needs_pixels() const { return drawn || frames || crops || shown; }
  bool anything() const { return drawn || frames || crops || labels || features || mot; }
};

/// What the keys of `predict` and `track` come to. Other modes use a part of it.
struct PredictSettings {
  std::string model;
  std::string recognizer;
  std::string orientation;
  std::vector<std::string> sources;
  std::filesystem::path cfg;
  LoadOptions load;
  std::optional<Performance> performance;  ///< By default the source decides.
  PredictOptions predict;
  std::optional<TrackerOptions> tracker;  ///< Present for `track`.
  std::filesystem::path tracker_file;
  FolderSettings folder;
  SaveSettings save;
  std::string jsonl;  ///< A path, or "-" for standard output.
  JobKeys job;        ///< Only with `jsonl`.
  bool skip_done = false;
  bool verbose = true;
};

}  // namespace tercel
