#pragma once

#include <string>

#include "base/protected_files.h"
#include "export/options.h"

// Where an export goes, and what it may replace there.

namespace tercel {

struct ExportTarget {
  std::string stem;  ///< The model's name, such as "best".
  fs::path path;     ///< The file or folder to write. For Triton, the repository.
  fs::path model;    ///< What will open as the model: `path`, or its file in a repository.
};

/// That of `output=`. Otherwise beside a local model, and in the working folder if the model was downloaded or its own
/// folder cannot take the export.
ExportTarget choose_target(const std::string& model, const ExportOptions& options, const ProtectedFiles& inputs);

/// Whether the export replaces something. Unless `output=` names that itself, it throws for anything but an earlier
/// export of a model with the same name.
bool check_replacement(const ExportTarget& target, const std::string& model, const ExportOptions& options);

/// For an export's metadata, by which a later one knows it.
std::string export_description(const std::string& model);

}  // namespace tercel
