#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>

#include "base/file.h"
#include "spec/model_info.h"

namespace tercel {

struct GraphModel;

/// A model that has been recognised and whose metadata has been read.
struct ModelFile {
  std::string_view format;              ///< The name of one of `model_formats()`.
  fs::path path;                        ///< The file for the runtime to open. Empty for a model in memory.
  std::span<const std::uint8_t> bytes;  ///< A model in memory, borrowed.
  Metadata metadata;
  std::shared_ptr<const GraphModel> graph;  ///< Null if only its runtime reads the model.
};

struct ModelFormat {
  std::string_view name;
  /// `head` is the start of the file, and empty for a folder.
  bool (*recognises)(const fs::path& path, std::string_view head);
  ModelFile (*open)(const fs::path& path);
};

std::span<const ModelFormat> model_formats();

/// The content decides the format. Errors give the cause, and leave naming the model to the caller.
ModelFile open_model(const fs::path& path);
ModelFile open_model(std::span<const std::uint8_t> bytes);

}  // namespace tercel
