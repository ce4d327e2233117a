#pragma once

#include <memory>

#include "formats/model_file.h"
#include "tercel/options.h"

namespace tercel {

/// A model from wherever its location says, fetched if need be.
struct LocatedModel {
  ModelFile file;
  fs::path local_path;                   ///< Its file or folder on this machine. Empty for a URL.
  std::shared_ptr<MappedFile> download;  ///< What `file.bytes` lie in, for a URL.
};

/// Takes all that `Model::load` takes. Errors give the cause, and leave naming the model to the caller.
LocatedModel locate_model(const fs::path& location, const LoadOptions& options);

inline OpenOptions open_options(const LoadOptions& options) {
  return {.nms_free = options.nms == false, .is_for_ocr = options.task == Task::ocr};
}

}  // namespace tercel
