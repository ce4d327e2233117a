#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

#include "graph/graph.h"

// A GraphModel to and from ONNX. Errors give the cause, and leave naming the file to the caller.

namespace tercel {

/// Nothing large is copied: the model refers into `bytes`, which `owner` or else the caller keeps alive.
GraphModel read_onnx(std::string_view bytes, std::shared_ptr<const void> owner = nullptr);

/// Maps the file. External data is not opened, and need not be there.
GraphModel read_onnx_file(const std::filesystem::path& file);

/// Whether it is within protobuf's limit of 2 GB.
bool fits_one_file(const GraphModel& model);

/// References to external data stay as they are. Throws unless it `fits_one_file`.
std::string write_onnx(const GraphModel& model);

struct ExternalDataOptions {
  bool enabled = false;          ///< Moves constants out of the model's file.
  bool one_file = false;         ///< Otherwise each gets its own.
  std::string location;          ///< The one file, relative to the model. By default its name and ".data".
  std::size_t threshold = 1024;  ///< Constants of fewer bytes stay inside.
};

/// Each file appears whole or not at all, and the weights are streamed. External data that the new file could not find
/// from its folder is taken along: inside it, or beside it if that would pass 2 GB.
void write_onnx_file(GraphModel model, const std::filesystem::path& file, ExternalDataOptions external = {});

}  // namespace tercel
