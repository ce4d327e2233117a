#pragma once

#include <functional>
#include <memory>
#include <set>
#include <string>

#include "formats/model_file.h"
#include "tercel/options.h"

namespace tercel {

/// A model from wherever its location says, fetched if need be.
struct LocatedModel {
  ModelFile file;
  fs::path local_path;                   ///< Its file or folder on this machine. Empty for a URL.
  std::shared_ptr<MappedFile> download;  ///< What `file.bytes` lie in, for a URL.
  // Only for a model that a program has held since it was opened.
  std::string fingerprint;  ///< Of its files, as they were then.
  bool has_changed_on_disk = false;
};

/// Takes all that `Model::load` takes. Errors give the cause, and leave naming the model to the caller.
LocatedModel locate_model(const fs::path& location, const LoadOptions& options);
/// The same, with `opening` in place of what the options imply.
LocatedModel locate_with(const fs::path& location, const LoadOptions& options, const OpenOptions& opening);

/// `locate_model`, or what stands in for it where a model is already open.
using Locator = std::function<LocatedModel(const fs::path& location, const LoadOptions& options)>;

inline OpenOptions open_options(const LoadOptions& options) {
  return {.nms_free = options.nms == false, .is_for_ocr = options.task == Task::ocr};
}

/// The files that make up the model in this file or folder.
std::set<fs::path> files_of_model(const fs::path& path);

/// Of their contents, whatever their names. Job records store it.
std::string fingerprint_of_files(const std::set<fs::path>& files);
/// The same for a located model. Empty for one on a server.
std::string fingerprint_of(const LocatedModel& model);

/// For what has to read a held model's file again, and would find other weights there.
[[noreturn]] void refuse_changed_model();

}  // namespace tercel
