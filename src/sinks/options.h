#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "sinks/render/draw.h"

namespace tercel {

struct FolderOptions {
  std::filesystem::path project;
  std::filesystem::path name = "predict";
  std::filesystem::path save_dir;  ///< Overrides the rest.
  bool exist_ok = false;

  friend bool operator==(const FolderOptions&, const FolderOptions&) = default;
};

struct SaveOptions {
  bool drawn = true;  ///< Pictures and videos with the results drawn on them.
  bool frames = false;
  bool labels = false;
  bool label_confidences = false;
  bool crops = false;
  bool features = false;
  bool mot = false;
  DrawOptions drawing;

  bool anything() const { return drawn || frames || crops || labels || features || mot; }
};

/// Keys with their values, each in one spelling.
using JobKeys = std::map<std::string, std::string, std::less<>>;

/// Where a run's results go.
struct OutputOptions {
  FolderOptions folder;
  SaveOptions save;
  std::string jsonl;  ///< A path, or "-" for standard output.
  bool skip_done = false;
  bool show = false;
  bool verbose = true;

  bool needs_pixels() const { return save.drawn || save.frames || save.crops || show; }
};

}  // namespace tercel
