#pragma once

#include "export/options.h"
#include "tercel/model.h"

namespace tercel {

/// What an export wrote.
struct Written {
  std::filesystem::path target;
  std::uintmax_t bytes = 0;
  std::vector<std::string> ports;  ///< A line for each input and output.
  std::filesystem::path replaced;  ///< An earlier model, if there was one.
  std::vector<std::string> costs;  ///< Lines on what 8 bits gain and lose.
};

/// Writes a model in another format, whole or not at all. A stop is heeded until the writing starts.
Written export_model(const Model& model, const ExportOptions& options, const std::stop_token& stop);

}  // namespace tercel
